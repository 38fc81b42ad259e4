#include "mdc_repl/replication/contacts.h"

#include <utility>

#include "base/text.h"
#include "node/runtime/async.h"
#include "node/runtime/periodic_job.h"
#include "node/view/addresses.h"

namespace kindred::replication {

struct Greeting {
  std::string address;
  bool is_reply = false;
  bool wants_reply = true;
  bool knows_you = false;           // The receiver is a member of one of the sender's neighbours.
  bool takes_writes = false;        // The receiver's cluster is one of the sender's sources.
  std::optional<Setting> link;      // The sender's outgoing setting for the receiver's cluster.
  std::uint64_t chart_version = 0;  // What the sender has of the receiver's.
  std::optional<ClusterConfig> chart;
  std::uint64_t probe = 0;   // Repeated in the reply.
  bool bars_writes = false;  // The receiver's key is not trusted as a source.
};

namespace {

constexpr std::uint32_t kBeatsUntilDown = 8;  // More than within a cluster, because the way is longer.
constexpr Duration kProbePatience = std::chrono::seconds(5);

ClusterConfig chart_of(const ClusterView& view) {
  ClusterConfig chart = *view.config;
  for (Member& member : chart.members) member.address = addresses_of(view, member).peer;
  return chart;
}

// Empty if the keys on both sides allow sending to the cluster that this greeting is from.
std::string lack_of_trust(const PeerRights& sender, const Greeting& heard) {
  if (!sender.destination)
    return "this cluster does not trust that one's key as a destination; see `kindred key trust`";
  return heard.bars_writes ? "the other cluster does not trust this one's key as a source (with logins, it needs "
                             "--link-key); see `kindred key trust`"
                           : "";
}

std::string why_not_to_send(const PeerRights& sender, const Greeting& heard) {
  std::string why = lack_of_trust(sender, heard);
  if (why.empty() && !heard.takes_writes)
    why = "the other cluster does not list this one as a source; add the link again";
  return why;
}

Result<ClusterConfig> as_destination(const PeerRights& sender, const Greeting& heard) {
  const std::string why = lack_of_trust(sender, heard);
  return why.empty() ? Result<ClusterConfig>(*heard.chart) : Error{ErrorCode::forbidden, why};
}

}  // namespace

Contacts::Contacts(Border& border, Links& links, std::function<void(NodeId, bool)> changed)
    : shard_(border.home()), border_(border), links_(links), changed_(std::move(changed)) {
  links_.on_frame(FrameKind::greeting, [this](const Stamp& stamp, const PeerRights& sender, std::string_view rest) {
    Result<Greeting> heard = codec::decode<Greeting>(rest);
    if (heard && shard_.view->ready()) receive(stamp, sender, std::move(*heard));
  });
  follow_neighbours();
  border_.subscribe([this] { follow_neighbours(); });
}

void Contacts::follow_neighbours() {
  std::erase_if(contacts_, [this](const auto& entry) {
    if (border_.cluster_of(entry.first) != nullptr) return false;
    shard_.loop.post([this, node = entry.first] { changed_(node, false); });
    return true;
  });
  for (const auto& [cluster, neighbour] : border_.neighbours()) {
    for (const Member& member : neighbour.chart.members) {
      contacts_.try_emplace(member.id, Contact{member.address, neighbour.chart.name});
    }
  }
  if (!contacts_.empty() && !std::exchange(beating_, true)) shard_.loop.post([this] { beat(); });
}

void Contacts::beat() {
  beating_ = !contacts_.empty();
  if (!beating_) return;
  for (auto& [node, contact] : contacts_) {
    const bool silent = ++contact.pulse.silent_beats >= kBeatsUntilDown;
    if (silent) set_up(node, contact, false);
    if (!shard_.view->ready() || (silent && shard_.loop.now() < contact.next_greeting)) continue;
    contact.back_off = silent ? longer_back_off(contact.back_off) : Duration::zero();
    contact.next_greeting = shard_.loop.now() + jittered(shard_.loop, contact.back_off);
    const std::string bytes = codec::encode(greeting(border_.cluster_of(node)->chart.cluster, node));
    links_.send_abroad(contact.address, contact.cluster_name, FrameKind::greeting, node, contact.pulse.theirs, bytes);
  }
  shard_.loop.after(shard_.options.heartbeat_interval, [this] { beat(); });
}

Greeting Contacts::greeting(ClusterId cluster, NodeId node) const {
  Greeting greeting{.address = shard_.options.peer_address, .knows_you = contacts_.contains(node)};
  const auto& settings = shard_.view->settings->entries;
  if (const auto link = settings.find(outgoing_key(cluster)); link != settings.end()) greeting.link = link->second;
  const Neighbour* neighbour = border_.find(cluster);
  if (neighbour == nullptr) return greeting;
  const Contact* contact = find(node);
  greeting.bars_writes = contact != nullptr && !contact->may_be_source;
  greeting.takes_writes = neighbour->incoming;
  greeting.chart_version = neighbour->chart.version;
  // A silent member may have moved, which changes no version. Now and then the others are asked where it is.
  const bool all_up = border_.members_up(cluster).size() == neighbour->chart.members.size();
  if (!all_up && shard_.loop.random() % (4 * kBeatsUntilDown) == 0) greeting.chart_version = 0;
  return greeting;
}

void Contacts::receive(const Stamp& stamp, const PeerRights& sender, Greeting heard) {
  if (heard.chart && heard.chart->cluster != stamp.cluster) return;
  const Status claims = check_claims(stamp, sender, heard);
  const bool fresh = links_.is_fresh(stamp);
  const auto probe = probes_.find(heard.probe);
  if (fresh && heard.is_reply && heard.chart && probe != probes_.end()) {
    probe->second = claims ? as_destination(sender, heard) : claims.error();
  }
  if (!claims) {
    const std::string& why = claims.error().message;
    if (warnings_.is_due(why, shard_.loop.now())) shard_.log.warning("ignoring {}: {}", quote(heard.address), why);
    return;
  }
  // While a member answers at its known address, a second process with its id is a copy.
  if (const Contact* known = find(stamp.from); known != nullptr && known->up && known->address != heard.address) return;
  if (!sender.source && heard.link && heard.link->value) heard.link.reset();
  if (fresh) {
    learn(stamp, heard);
    judge(stamp, sender, heard);
  }
  if (heard.wants_reply) reply(stamp, sender, heard);
}

Status Contacts::check_claims(const Stamp& stamp, const PeerRights& sender, const Greeting& heard) const {
  if (!sender.cluster) return Ok{};
  const auto not_of = [&sender](const std::string& name) {
    return Error{ErrorCode::forbidden,
                 fmt::format("its key is trusted for cluster {}, but it speaks for cluster {}; see `kindred key trust`",
                             quote(*sender.cluster), quote(name))};
  };
  if (stamp.cluster == shard_.view->config->cluster) return not_of(shard_.view->config->name);
  if (const Neighbour* neighbour = border_.find(stamp.cluster)) {
    if (neighbour->chart.name != *sender.cluster) return not_of(neighbour->chart.name);
  } else if (const std::optional<ClusterConfig> former = known_chart(*shard_.view->settings, stamp.cluster)) {
    if (former->name != *sender.cluster) return not_of(former->name);
  }
  if (!heard.chart) return Ok{};
  if (heard.chart->name != *sender.cluster) return not_of(heard.chart->name);
  for (const Member& member : heard.chart->members) {
    const Neighbour* other = border_.cluster_of(member.id);
    if (other != nullptr && other->chart.name != *sender.cluster) return not_of(other->chart.name);
  }
  return Ok{};
}

void Contacts::learn(const Stamp& stamp, const Greeting& heard) {
  const Neighbour* neighbour = border_.find(stamp.cluster);
  const auto& settings = shard_.view->settings->entries;
  const auto held = settings.find(incoming_key(stamp.cluster));
  const bool link_is_news = heard.link && (held == settings.end() || held->second.stamp < heard.link->stamp);
  const bool linked = neighbour != nullptr || (heard.link && heard.link->value && (link_is_news || held->second.value));
  Settings news;
  if (heard.chart && linked && (neighbour == nullptr || neighbour->chart.version < heard.chart->version)) {
    news = chart_setting(*heard.chart);
  }
  if (link_is_news) news.entries[incoming_key(stamp.cluster)] = *heard.link;
  if (!news.entries.empty()) spread_settings(shard_, std::move(news), [](const Status&) {});  // Or gossip will.

  if (!heard.chart || neighbour == nullptr) return;
  for (const Member& member : heard.chart->members) {
    const auto contact = contacts_.find(member.id);
    if (contact != contacts_.end() && !contact->second.up) contact->second.address = member.address;
  }
}

void Contacts::judge(const Stamp& stamp, const PeerRights& sender, const Greeting& heard) {
  if (!admit(stamp, sender)) {
    for (const auto& [node, contact] : contacts_) {
      const ClusterId expected = border_.cluster_of(node)->chart.cluster;
      if (contact.address != heard.address || expected == stamp.cluster) continue;
      obstacles_[expected] =
          "another cluster answers at " + quote(heard.address) + " now; remove the link and add it again";
    }
    return;
  }
  Contact& contact = contacts_.at(stamp.from);
  contact.address = heard.address;
  std::string& obstacle = obstacles_[stamp.cluster];
  obstacle = border_.find(stamp.cluster)->outgoing ? why_not_to_send(sender, heard) : "";
  set_up(stamp.from, contact, heard.knows_you && obstacle.empty() && contact.pulse.silent_beats < kBeatsUntilDown);
}

void Contacts::reply(const Stamp& stamp, const PeerRights& sender, const Greeting& heard) {
  Greeting answer = greeting(stamp.cluster, stamp.from);
  const Contact* contact = find(stamp.from);
  answer.is_reply = true;
  answer.wants_reply = !heard.is_reply && heard.probe == 0 && (contact == nullptr || !contact->up);
  answer.probe = heard.probe;
  answer.bars_writes = !sender.source;
  if (heard.chart_version < shard_.view->config->version) answer.chart = chart_of(*shard_.view);
  links_.send_abroad(heard.address, sender.cluster.value_or(""), FrameKind::greeting, stamp.from, stamp.sent,
                     codec::encode(answer));
}

bool Contacts::admit(const Stamp& stamp, const PeerRights& sender) {
  const Neighbour* neighbour = border_.cluster_of(stamp.from);
  if (neighbour == nullptr || neighbour->chart.cluster != stamp.cluster) return false;
  if (sender.cluster && *sender.cluster != neighbour->chart.name) return false;
  if (stamp.to != shard_.view->self || !links_.is_fresh(stamp)) return false;
  Contact& contact = contacts_.at(stamp.from);
  const Pulse::Run run = contact.pulse.hear(stamp);
  if (run == Pulse::Run::earlier) return false;
  if (run == Pulse::Run::later) set_up(stamp.from, contact, false);
  contact.may_be_source = sender.source;
  return true;
}

void Contacts::set_up(NodeId node, Contact& contact, bool up) {
  if (std::exchange(contact.up, up) == up) return;
  shard_.log.info("{} is {}", border_.abroad().view->name_of(node), up ? "up" : "down");
  changed_(node, up);
}

void Contacts::identify(const std::string& address, Callback<ClusterConfig> done) {
  const std::uint64_t probe = shard_.loop.random() | 1;
  probes_[probe].reset();
  const auto ask = [this, address, probe, deadline = shard_.loop.now() + kProbePatience](const Callback<Next>& next) {
    if (probes_[probe] || shard_.loop.now() >= deadline) return next(Next::stop);
    const Greeting greeting{.address = shard_.options.peer_address, .probe = probe};
    links_.send_abroad(address, "", FrameKind::greeting, {}, {}, codec::encode(greeting));
    shard_.loop.after(shard_.options.heartbeat_interval / 2, [next] { next(Next::again); });
  };
  repeat(shard_.loop, ask, [this, address, probe, done = std::move(done)](const Status&) {
    if (auto answer = std::move(probes_.extract(probe).mapped())) return done(std::move(*answer));
    if (const std::string why = links_.obstacle(address); !why.empty()) {
      return done(Error{ErrorCode::forbidden, "cannot link to " + quote(address) + ": " + why});
    }
    done(Error{ErrorCode::unavailable,
               fmt::format("no cluster answers at {}; give the --peer address of one of its members, and check that it "
                           "can reach this node at {}",
                           quote(address), shard_.options.peer_address)});
  });
}

const Contacts::Contact* Contacts::find(NodeId node) const {
  const auto found = contacts_.find(node);
  return found == contacts_.end() ? nullptr : &found->second;
}

std::vector<NodeId> Contacts::up() const {
  std::vector<NodeId> nodes;
  for (const auto& [node, contact] : contacts_) {
    if (contact.up) nodes.push_back(node);
  }
  return nodes;
}

std::string Contacts::obstacle(ClusterId cluster) const {
  for (const auto& [node, contact] : contacts_) {
    if (border_.cluster_of(node)->chart.cluster != cluster) continue;
    const std::string why = links_.obstacle(contact.address);
    if (!why.empty()) return "cannot connect to " + quote(contact.address) + ": " + why;
  }
  const auto found = obstacles_.find(cluster);
  return found == obstacles_.end() ? "" : found->second;
}

}  // namespace kindred::replication
