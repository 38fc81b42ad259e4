#pragma once

#include <memory>

#include "node/cluster/clocks.h"
#include "node/db/database.h"
#include "node/view/config.h"
#include "node/view/options.h"
#include "node/view/settings.h"

namespace kindred {

struct Identity {
  std::uint32_t format = 1;
  NodeId id{};
  std::uint32_t shards = 1;           // Those that have a store.
  std::vector<std::string> contacts;  // The members of the cluster that an earlier id of this node belonged to.

  // From the last start at which it was not taken for a copy. An earlier release left them empty.
  std::string folder_id;
  std::optional<std::vector<Founder>> founders;
  std::string join;

  std::string copy_of;                // Where the original answered, if this folder has been found to be a copy.
  std::optional<NodeId> forked_from;  // The id that the stores bear until the first start after a fork.
  std::uint64_t starts = 0;           // How often it has started as the member. An outdated copy has a lower count.

  // The ids that this folder had before, with their clusters. They tell whose data a store that was set aside holds.
  std::map<NodeId, ClusterId> former_ids;
};

struct Ballot {
  std::uint64_t round = 0;
  NodeId proposer{};

  auto operator<=>(const Ballot&) const = default;
};

// What this member has promised and accepted in the agreement on one configuration version.
struct Votes {
  std::uint64_t version = 0;
  Ballot promised;
  Ballot accepted;
  std::optional<ClusterConfig> value;
};

// What a node keeps about itself and its cluster, apart from its shards' stores. A change is visible at once and
// goes to disk in the background, in order.
class NodeRecords {
 public:
  // A node that has retired, has been excluded from its cluster or has damaged records gets a new identity.
  static Result<std::unique_ptr<NodeRecords>> open(Host& host, const NodeOptions& options);

  // Opens the records as they are. ErrorCode::not_found if the folder has none.
  static Result<std::unique_ptr<NodeRecords>> open_existing(Host& host, const std::string& data_dir);

  [[nodiscard]] const Identity& identity() const { return identity_; }
  [[nodiscard]] const std::shared_ptr<const ClusterConfig>& config() const { return config_; }
  [[nodiscard]] const std::shared_ptr<const SettingsTable>& settings() const { return settings_; }
  [[nodiscard]] std::uint64_t settings_digest() const { return digest_; }
  [[nodiscard]] const Votes& votes() const { return votes_; }
  [[nodiscard]] std::optional<AgreedTime> agreed_time() const { return agreed_time_; }

  // True from the loss of the end of the records' log until a version that this member has voted on since is agreed.
  [[nodiscard]] bool may_have_lost_votes() const { return database_->lost_writes(); }

  void set_identity(Identity identity);
  void set_agreed_time(AgreedTime time);
  void set_config(ClusterConfig config);
  void set_votes(Votes votes);

  // Returns whether any setting changed.
  bool merge(const Settings& settings);
  void replace_settings(const Settings& settings);

  void when_durable(Callback<Ok> done) { database_->when_durable(Durability::fsynced, std::move(done)); }

  // Has the host restart the node, which then starts afresh.
  void retire(const std::string& why);

 private:
  explicit NodeRecords(Host& host) : host_(host) {}

  Status read(const std::string& path);
  void write_all();

  // The former ids of a successor to these records.
  [[nodiscard]] std::map<NodeId, ClusterId> all_ids() const;

  Host& host_;
  std::string path_;
  bool retired_ = false;
  std::shared_ptr<Database> database_;
  Identity identity_;
  std::shared_ptr<const ClusterConfig> config_ = std::make_shared<ClusterConfig>();
  std::shared_ptr<const SettingsTable> settings_ = std::make_shared<SettingsTable>();
  std::uint64_t digest_ = 0;
  Votes votes_;
  bool voted_since_start_ = false;
  std::optional<AgreedTime> agreed_time_;
};

}  // namespace kindred
