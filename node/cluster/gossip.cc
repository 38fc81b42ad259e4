#include "node/cluster/gossip.h"

#include <utility>

#include "node/view/addresses.h"
#include "proto/codec.h"

namespace kindred {
namespace {

// Digests differ briefly while a change spreads, so all settings are sent only after this many mismatches in a row.
constexpr std::uint32_t kDisagreementsUntilSync = 3;

// For this long after a start, the addresses in the flags are greeted to see whether they lead to another cluster.
constexpr std::uint64_t kFlagCheckBeats = 25;

}  // namespace

Gossip::Gossip(ShardContext& shard, NodeRecords& records, ClusterState& state, Links& links, Admission& admission,
               CloneCheck& clone_check)
    : shard_(shard),
      records_(records),
      state_(state),
      links_(links),
      admission_(admission),
      clone_check_(clone_check),
      filter_(shard, links, admission) {
  links_.on_change([this] { state_.set_peers_up(links_.up()); });
  links_.framer().on_frame(FrameKind::hello, [this](const Stamp& stamp, const PeerRights&, std::string_view rest) {
    if (const Result<Hello> heard = codec::decode<Hello>(rest)) receive(stamp, *heard);
  });
  // A new configuration is sent at once, so that it travels ahead of the first message that depends on it.
  shard_.view.subscribe([this](const ClusterView& before) {
    if (before.config != shard_.view->config) greet_members();
  });
  shard_.loop.post([this] { beat(); });
}

std::uint64_t Gossip::finished_version(NodeId node) const {
  if (node == shard_.view->self) return finished_version_;
  const auto peer = peers_.find(node);
  return peer == peers_.end() ? 0 : peer->second.finished_version;
}

void Gossip::set_finished_version(std::uint64_t version) {
  if (std::exchange(finished_version_, version) == version) return;
  greet_members();
  on_progress_();
}

void Gossip::beat() {
  ++beats_;
  links_.beat();
  filter_.beat();
  clone_check_.beat(hello());
  admission_.beat();
  state_.beat();
  greet_members();
  greet_contacts();
  shard_.loop.after(shard_.options.heartbeat_interval, [this] { beat(); });
}

Hello Gossip::hello() const {
  const ClusterConfig& config = *shard_.view->config;
  Candidate sender = admission_.self();
  sender.starts = records_.identity().starts;
  return {.cluster_name = config.version > 0 ? config.name : shard_.options.cluster,
          .sender = std::move(sender),
          .wants_reply = true,
          .wants_settings = true,
          .config_version = config.version > 0 ? config.version : admission_.version_seen(),
          .settings_digest = records_.settings_digest(),
          .finished_version = finished_version_,
          .wall_time = shard_.loop.wall_time(),
          .move_unconfirmed = is_move_unconfirmed(*shard_.view->settings)};
}

void Gossip::greet_members() {
  if (!clone_check_.has_passed()) return;
  std::erase_if(peers_, [this](const auto& entry) { return !links_.all().contains(entry.first); });
  for (const auto& [node, link] : links_.all()) {
    Hello greeting = hello();
    const Peer& peer = peers_[node];
    greeting.wants_settings = !link.up || peer.disagreements >= kDisagreementsUntilSync;
    if (link.up && peer.config_version < greeting.config_version) greeting.config = *shard_.view->config;
    links_.framer().send(link.endpoint, FrameKind::hello, {.to = node, .echo = link.liveness.theirs},
                         codec::encode(greeting));
  }
}

// A member that is down may have moved to one of the addresses that this node was started with.
void Gossip::greet_contacts() {
  const ClusterView& view = *shard_.view;
  if (view.config->version > 0 && (view.up.empty() || !clone_check_.has_passed())) return;
  std::set<std::string> addresses = admission_.contacts();
  if (view.config->version > 0 && view.all_up() && beats_ > kFlagCheckBeats) {
    std::erase_if(addresses, [this](const std::string& address) { return !filter_.has_rejected(address); });
  }
  for (const auto& [node, link] : links_.all()) addresses.erase(link.endpoint.address);
  for (const std::string& address : addresses)
    links_.framer().send({address}, FrameKind::hello, {}, codec::encode(hello()));
}

void Gossip::receive(const Stamp& stamp, const Hello& heard) {
  const ClusterId ours = shard_.view->config->cluster;
  const Member& sender = heard.sender.member;
  if (links_.framer().is_own(stamp) || stamp.from != sender.id || sender.shards == 0) return;
  if (ours != ClusterId{} && stamp.cluster == ours && links_.framer().is_fresh(stamp)) clone_check_.hear(stamp, heard);
  if (!clone_check_.has_passed() || clone_check_.answers_query(stamp)) return;
  if (HelloFilter::Verdict verdict = filter_.judge(stamp, heard); !verdict.listen) {
    if (verdict.identify && heard.wants_reply) identify(stamp, heard, std::move(verdict.original_at));
    return;
  }
  const std::uint64_t version_seen = admission_.version_seen();
  if (stamp.cluster != ClusterId{}) {
    learn_from_cluster(stamp, heard);
  } else if (links_.framer().is_fresh(stamp)) {
    if (!links_.all().contains(stamp.from)) links_.give_up_on(sender.address);
    admission_.heard_candidate(heard.sender);
  }
  if (heard.wants_reply) reply(stamp, heard);
  if (admission_.version_seen() != version_seen) greet_contacts();
}

void Gossip::learn_from_cluster(const Stamp& stamp, const Hello& heard) {
  const bool fresh = links_.framer().is_fresh(stamp);
  if (shard_.view->config->version == 0) {
    admission_.cluster_exists_at(heard.sender.member.address, stamp.to);
    if (fresh) admission_.heard_member(heard);
  } else if (heard.config && heard.config->cluster == stamp.cluster) {
    state_.adopt(*heard.config);
  }
  if (!fresh || !links_.all().contains(stamp.from)) return;

  if (heard.wall_time) state_.hear_clock(stamp.from, *heard.wall_time, stamp.echo.time);
  if (heard.settings) state_.merge(*heard.settings);
  const bool same_settings = heard.settings_digest == records_.settings_digest();
  Peer& peer = peers_[stamp.from];
  peer.config_version = heard.config_version;
  peer.disagreements = same_settings || heard.settings ? 0 : peer.disagreements + 1;
  const bool progressed = std::exchange(peer.finished_version, heard.finished_version) != heard.finished_version;
  const bool same_config = heard.config_version <= shard_.view->config->version;
  const bool caught_up = same_config && (same_settings || heard.settings.has_value());
  links_.greeted(stamp, heard.sender.member.address, caught_up ? Links::Verdict::up : Links::Verdict::unchanged);
  if (progressed) on_progress_();
}

void Gossip::reply(const Stamp& stamp, const Hello& heard) {
  const auto link = links_.all().find(stamp.from);
  const bool member = link != links_.all().end();
  const bool settled = member && link->second.up && links_.framer().is_fresh(stamp);
  Hello answer = hello();
  answer.is_reply = true;
  answer.wants_reply = !heard.is_reply && (!settled || heard.config_version > answer.config_version);
  answer.wants_settings = !settled;
  if (heard.config_version < shard_.view->config->version) answer.config = *shard_.view->config;
  if (!member) {
    for (const auto& [node, peer] : links_.all()) answer.member_addresses.push_back(peer.endpoint.address);
  }
  if (member && heard.wants_settings && heard.settings_digest != answer.settings_digest) {
    answer.settings = shard_.view->settings->all();
  }
  links_.framer().send({heard.sender.member.address}, FrameKind::hello, {.to = stamp.from, .echo = stamp.sent},
                       codec::encode(answer));
}

// Tells a rejected sender who this node is. The hello carries neither configuration nor settings, and wants no reply.
void Gossip::identify(const Stamp& stamp, const Hello& heard, std::string original_at) {
  Hello answer = hello();
  answer.is_reply = true;
  answer.wants_reply = answer.wants_settings = false;
  answer.original_at = std::move(original_at);
  links_.framer().send({heard.sender.member.address}, FrameKind::hello, {.to = stamp.from, .echo = stamp.sent},
                       codec::encode(answer));
}

}  // namespace kindred
