#include "node/cluster/records.h"

#include <leveldb/env.h>
#include <xxhash.h>

#include <utility>

#include "node/db/generations.h"
#include "node/view/addresses.h"
#include "proto/codec.h"

namespace kindred {
namespace {

constexpr std::uint64_t kMemoryBytes = 4 * kMiB;
constexpr const char* kIdentityRow = "identity";
constexpr const char* kConfigRow = "config";
constexpr const char* kVotesRow = "votes";
constexpr const char* kTimeRow = "time";
constexpr std::string_view kSettingRows = "setting/";

// While it exists, a start takes a new id and sets all data aside. It is no row, since damaged records take no writes.
constexpr const char* kRetiredFile = "/RETIRED";

std::string setting_row(const SettingKey& key) { return std::string(kSettingRows) + codec::encode(key); }

std::uint64_t digest_of(const SettingKey& key, const Setting& setting) {
  const std::string bytes = codec::encode(key) + codec::encode(setting);
  return XXH3_64bits(bytes.data(), bytes.size());
}

template <typename T>
Status read_row(Database& database, const char* row, T& value) {
  const Result<std::optional<std::string_view>> bytes = database.get(row);
  if (!bytes) return bytes.error();
  if (*bytes && !codec::Reader(**bytes).read(value)) return Error{ErrorCode::damaged, std::string("malformed ") + row};
  return Ok{};
}

}  // namespace

Status NodeRecords::read(const std::string& path) {
  path_ = path;
  Result<std::shared_ptr<Database>> opened = Database::open(host_, host_.loop(0), {path, kMemoryBytes});
  if (!opened) return opened.error();
  database_ = std::move(*opened);
  if (Status status = read_row(*database_, kIdentityRow, identity_); !status) return status;
  if (identity_.format > Identity{}.format) {
    return Error{ErrorCode::unsupported, fmt::format("it has format {}, from a newer Kindred", identity_.format)};
  }
  ClusterConfig config;
  if (Status status = read_row(*database_, kConfigRow, config); !status) return status;
  if (Status status = read_row(*database_, kVotesRow, votes_); !status) return status;
  if (Status status = read_row(*database_, kTimeRow, agreed_time_); !status) return status;
  SettingsTable settings;
  Status status = database_->read_table(kSettingRows, [&](std::string_view name, std::string_view value) {
    const Result<SettingKey> key = codec::decode<SettingKey>(name);
    Setting setting;
    if (!key || !codec::Reader(value).read(setting)) return false;
    settings.set(*key, setting);
    digest_ ^= digest_of(*key, setting);
    return true;
  });
  config_ = std::make_shared<ClusterConfig>(std::move(config));
  settings_ = std::make_shared<SettingsTable>(std::move(settings));
  return status;
}

Result<std::unique_ptr<NodeRecords>> NodeRecords::open(Host& host, const NodeOptions& options) {
  host.files().CreateDir(options.data_dir);  // If it cannot be made, opening the records says why.
  Generations generations(host.files(), options.data_dir, "node");
  const auto failed = [&](const Error& error) {
    return Error{error.code, "cannot open " + generations.path() + ": " + error.message};
  };

  std::unique_ptr<NodeRecords> records(new NodeRecords(host));
  const Status status = records->read(generations.path());
  const ClusterView old{.config = records->config_, .settings = records->settings_};
  // With no known peer to refill from, starting afresh would hide the only copy of the data.
  const bool has_peers = old.config->members.size() > 1 || options.founders.size() > 1 || !options.join.empty();
  if (!status && (status.error().code != ErrorCode::damaged || !has_peers)) return failed(status.error());

  // An earlier release noted no former ids, and a crash may have come before they were written.
  const std::string previous = generations.path_of(generations.current() - 1);
  if (records->identity_.former_ids.empty() && host.files().FileExists(previous)) {
    NodeRecords earlier(host);
    if (earlier.read(previous)) records->identity_.former_ids = earlier.all_ids();
  }

  const bool excluded = old.config->version > 0 && old.config->member(records->identity_.id) == nullptr;
  if (!status || excluded || host.files().FileExists(generations.path() + kRetiredFile)) {
    host.log().warning("starting afresh under a new id; the old stores in {} are set aside{}", options.data_dir,
                       status ? "" : ": " + status.error().message);
    std::map<NodeId, ClusterId> former_ids = records->all_ids();
    records.reset(new NodeRecords(host));
    generations.remove_previous();
    generations.set_aside();
    if (const Status fresh = records->read(generations.path()); !fresh) return failed(fresh.error());
    records->identity_.former_ids = std::move(former_ids);
    for (const Member& member : old.config->members)
      records->identity_.contacts.push_back(addresses_of(old, member).peer);
  }
  if (Identity& identity = records->identity_; identity.id == NodeId{}) {
    identity.id = NodeId{host.loop(0).random() | 1};
    identity.shards = options.stores;
    const Status written = records->database_->put_now(kIdentityRow, codec::encode(identity));
    if (!written) return failed(written.error());
  }

  records->database_->on_rewound([self = records.get()] { self->write_all(); });
  return records;
}

Result<std::unique_ptr<NodeRecords>> NodeRecords::open_existing(Host& host, const std::string& data_dir) {
  const Error none{ErrorCode::not_found, "it is not a Kindred data folder"};
  const std::string path = Generations(host.files(), data_dir, "node").path();
  if (!host.files().FileExists(path)) return none;
  std::unique_ptr<NodeRecords> records(new NodeRecords(host));
  if (const Status status = records->read(path); !status) return status.error();
  if (records->identity_.id == NodeId{}) return none;
  return records;
}

std::map<NodeId, ClusterId> NodeRecords::all_ids() const {
  std::map<NodeId, ClusterId> ids = identity_.former_ids;
  if (config_->version > 0) ids[identity_.id] = config_->cluster;
  return ids;
}

void NodeRecords::write_all() {
  database_->put(kIdentityRow, codec::encode(identity_));
  if (config_->version > 0) database_->put(kConfigRow, codec::encode(*config_));
  database_->put(kVotesRow, codec::encode(votes_));
  for (const auto& [key, setting] : settings_->all().entries) database_->put(setting_row(key), codec::encode(setting));
}

void NodeRecords::set_identity(Identity identity) {
  identity_ = std::move(identity);
  database_->put(kIdentityRow, codec::encode(identity_));
}

void NodeRecords::set_config(ClusterConfig config) {
  if (voted_since_start_ && config.version >= votes_.version && may_have_lost_votes()) database_->forget_loss();
  database_->put(kConfigRow, codec::encode(config));
  config_ = std::make_shared<ClusterConfig>(std::move(config));
}

void NodeRecords::set_agreed_time(AgreedTime time) {
  agreed_time_ = time;
  database_->put(kTimeRow, codec::encode(agreed_time_));
}

void NodeRecords::set_votes(Votes votes) {
  voted_since_start_ = true;
  votes_ = std::move(votes);
  database_->put(kVotesRow, codec::encode(votes_));
}

bool NodeRecords::merge(const Settings& settings) {
  std::shared_ptr<SettingsTable> merged;  // Other shards may be reading the present ones.
  for (const auto& [key, setting] : settings.entries) {
    if (settings_->has_record(key)) {
      if (settings_->at(key) >= setting) continue;
      digest_ ^= digest_of(key, settings_->at(key));
    }
    if (!merged) merged = std::make_shared<SettingsTable>(*settings_);
    merged->set(key, setting);
    digest_ ^= digest_of(key, setting);
    database_->put(setting_row(key), codec::encode(setting));
  }
  if (merged) settings_ = merged;
  return merged != nullptr;
}

void NodeRecords::replace_settings(const Settings& settings) {
  for (const auto& [key, setting] : settings_->all().entries) database_->erase(setting_row(key));
  settings_ = std::make_shared<SettingsTable>();
  digest_ = 0;
  merge(settings);
}

void NodeRecords::retire(const std::string& why) {
  if (std::exchange(retired_, true)) return;
  host_.log().error("this node must start afresh: {}", why);
  // If this fails, the cause is found again.
  const auto mark = [&files = host_.files(), path = path_ + kRetiredFile] {
    leveldb::WriteStringToFile(&files, "", path);
  };
  host_.loop(0).offload(Lane::allocation, mark, [this] { when_durable([this](const Status&) { host_.restart(); }); });
}

}  // namespace kindred
