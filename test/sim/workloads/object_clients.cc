#include "test/sim/workloads/object_clients.h"

#include <algorithm>
#include <array>

#include "node/view/stored_properties.h"
#include "proto/context.h"
#include "proto/riak/codes.h"
#include "test/sim/checks/convergence.h"
#include "test/sim/checks/copies.h"
#include "test/sim/checks/damage_ledger.h"
#include "test/sim/world/requests.h"

namespace kindred::sim {
namespace {

using namespace std::chrono_literals;
using Kind = History::Kind;

constexpr Duration kTimeout = 2s;

// A node that restarts believes its own clock if that is only a little ahead, as after the smallest jump.
constexpr Duration kClockTolerance = 4s;

template <typename T>
std::string outcome(const Result<T>& reply) {
  return reply ? History::describe(Object{.siblings = reply->object.siblings}) : reply.error().message;
}

}  // namespace

ObjectClients::ObjectClients(World& world, Cluster& cluster, ObjectClientsSpec spec)
    : world_(world),
      cluster_(cluster),
      random_(world.random()),
      spec_(std::move(spec)),
      history_(world.scheduler(), cluster.spec().options.tombstone_grace, spec_.siblings),
      deletes_blindly_(spec_.ledger == nullptr && random_.percent(30)) {
  if (spec_.ledger != nullptr) history_.waive_complete_reads();
  const std::uint64_t first = random_.below(1000);
  for (std::uint64_t n = random_.between(3, 16); n > 0; --n) {
    keys_.push_back({.bucket = spec_.bucket, .name = fmt::format("{}{}.", DamageLedger::kKeyPrefix, first + n)});
  }
}

void ObjectClients::start() {
  busy_keys_.clear();
  for (std::size_t n = random_.between(1, keys_.size()); n > 0; --n) busy_keys_.push_back(random_.pick(keys_));
  most_pause_ = random_.pick(std::array{60ms, 200ms, 600ms});
  actions_left_ = random_.between(10, 60);
  active_ = true;
  act();
}

void ObjectClients::act() {
  if (!active_ || actions_left_ == 0) return;
  --actions_left_;
  const ObjectKey key = random_.pick(busy_keys_);
  const std::uint64_t choice = random_.below(100);
  if (choice < 15) {
    write({.key = key}, deletes_blindly_ && choice < 6 ? Kind::tombstone : Kind::value);
  } else if (choice < 25 && !glimpses_.empty()) {
    write(random_.pick(glimpses_), choose_kind());
  } else if (choice < 45) {
    read(key, [this](Glimpse glimpse) { remember(std::move(glimpse)); });
  } else {
    read(key, [this](const Glimpse& glimpse) { write(glimpse, choose_kind()); });
  }
  after(random_.between(0ms, random_.percent(30) ? 2ms : most_pause_), [this] { act(); });
}

void ObjectClients::after(Duration delay, Task task) {
  ++under_way_;
  world_.scheduler().after(delay, [this, task = std::move(task)] {
    --under_way_;
    task();
  });
}

Machine& ObjectClients::any_machine() {
  const Cluster& cluster = spec_.twin != nullptr && random_.percent(50) ? *spec_.twin : cluster_;
  Machine* machine = random_.pick(cluster.machines());
  return machine->running() ? *machine : *random_.pick(cluster.machines());
}

template <typename T>
void ObjectClients::ask(Machine& machine, Request<T> request, std::type_identity_t<Callback<T>> done) {
  ++under_way_;
  const auto answered = [this, done](Result<T> result) {
    --under_way_;
    done(std::move(result));
  };
  machine.ask(std::move(request), answered, random_.next());
}

History& ObjectClients::history() {
  // Members agree on the time by majority, so only one wrong clock is sure to be outvoted.
  const auto was_set = [](Machine* machine) { return machine->hardware().clock_was_set; };
  for (const Cluster* cluster : {&cluster_, spec_.twin}) {
    if (cluster != nullptr && std::ranges::count_if(cluster->machines(), was_set) > 1) history_.waive_lifetimes();
  }
  for (Machine* machine : cluster_.machines()) {
    if (machine->options().sync == SyncMode::always) continue;
    for (const Disk::Span& span : machine->disk().power_cuts()) history_.withdraw(span.first, span.end);
  }
  for (const ObjectKey& key : keys_) {
    if (spec_.ledger != nullptr) history_.allow_for_damage(key, *spec_.ledger, spec_.most_copies);
  }
  return history_;
}

std::function<bool()> ObjectClients::fit_to_copies(Machine& via, RequestOptions& options) {
  options.keep_siblings = keeps_siblings();
  options.timeout = kTimeout;
  if (!via.running()) return [] { return true; };
  const std::uint32_t copies = wanted_copies(view_of(via)).of(spec_.bucket);
  const bool lowered = std::max(options.pr, options.pw) > copies;
  for (auto* quorum : {&options.r, &options.pr, &options.w, &options.dw, &options.pw, &options.node_confirms}) {
    if (*quorum > copies && *quorum != riak::kQuorumMajority) *quorum = copies;
  }
  const ClusterConfig& config = *view_of(via).config;
  const bool every_owner = config.phase == MovePhase::none && config.placement.copies.of(spec_.bucket) <= copies;
  return
      [=, this, version = config.version] { return !lowered || (every_owner && cluster_.config().version == version); };
}

void ObjectClients::read(const ObjectKey& key, std::function<void(Glimpse)> then) {
  Machine& via = any_machine();
  const RequestOptions wanted = choose_read_options();
  GetRequest request{.key = key, .options = wanted};
  const auto as_strong = fit_to_copies(via, request.options);
  const Duration began = world_.scheduler().now();
  ask(via, getting(request), [=, this, &via](Result<GetReply> reply) {
    world_.scheduler().note("client", fmt::format("read {}/{} via {} with r={} pr={}: {}", key.bucket.name, key.name,
                                                  via.name(), *request.options.r, *request.options.pr, outcome(reply)));
    if (!reply) return;
    Object object = as_object(key, std::move(reply->object));
    history().check_genuine(key, object);
    if (!keeps_siblings() && object.siblings.size() > 1) throw Failure(describe(key) + " is shown with siblings");
    // Any whole answer has one owner behind it, though after a move that may be a former owner that has not heard.
    const bool one_owner = !reply->partial && cluster_.config().move_began_in == 0;
    const std::uint32_t heard = std::max(as_strong() ? *wanted.pr : 0U, one_owner ? 1U : 0U);
    if (reads_are_fresh()) history().check_read(key, object, began, spec_.most_copies - heard, keeps_siblings());
    if (spec_.ledger != nullptr && one_owner) history().check_read(key, object, began, spec_.most_copies - 1);
    world_.count(reads_are_fresh() && heard > 0 ? "reads checked for freshness" : "other reads");
    then({key, std::move(object)});
  });
}

void ObjectClients::write(const Glimpse& seen, Kind kind) {
  const ObjectKey key = seen.key;
  const bool blind_delete = kind == Kind::tombstone && seen.object.clock.latest.empty();
  if (blind_delete && !deletes_blindly_) return;
  Machine& via = any_machine();
  const RequestOptions wanted = choose_write_options();
  RequestOptions options = wanted;
  const auto as_strong = fit_to_copies(via, options);
  const auto ttl = kind == Kind::expiring ? random_.pick(std::array{1s, 2s, 10s, 3600s}) : 0s;
  // A node that hears no other has only its own clock to count a lifetime from.
  const Duration lifetime = via.hardware().clock_was_set ? 0s : ttl - kClockTolerance;
  const History::WriteId id = history_.begin(key, kind, seen.object, lifetime);
  world_.scheduler().note(
      "client", fmt::format("write {} ({}) to {}/{} over {} with w={} pw={} node_confirms={} ttl={}", id,
                            History::describe(kind), key.bucket.name, key.name, History::describe(seen.object),
                            *options.w, *options.pw, *options.node_confirms, ttl.count()));

  const auto ended = [=, this, &via](bool done, const std::string& how) {
    world_.scheduler().note("client", fmt::format("write {} via {}: {}", id, via.name(), how));
    if (!done) return world_.count("writes failed");
    history_.end(id);
    // A `w` that is a number counts nodes that really took the write, as the other two do.
    const std::uint32_t nodes =
        std::max({options.w == riak::kQuorumMajority ? 1U : *options.w, *options.pw, *options.node_confirms});
    if (!spec_.disks_forget || nodes >= 2) {
      history_.acknowledge(id, as_strong() ? *wanted.pw : 0, nodes);
      world_.count(blind_delete              ? "deletes with no context promised"
                   : kind == Kind::tombstone ? "deletes promised"
                                             : "writes promised");
    }
    if (blind_delete && reads_are_fresh() && cluster_.config().move_began_in == 0) {
      history().replace_acknowledged(id, majority() - 1);
    }
    if (random_.percent(40)) after(random_.between(0ms, 1s), [=, this] { read(key, [](const Glimpse&) {}); });
  };
  const std::string context = seen.object.siblings.empty() ? "" : encode_context(key, seen.object.clock);
  if (kind == Kind::tombstone) {
    return ask(
        via, deleting({.key = key, .context = context, .options = options}),
        [ended](const Result<DeleteReply>& reply) { ended(reply.ok(), reply ? "done" : reply.error().message); });
  }
  const PutRequest put{.bucket = key.bucket,
                       .key = key.name,
                       .context = context,
                       .content = History::content_for(id, choose_size()),
                       .options = options,
                       .ttl = ttl,
                       .return_object = true};
  ask(via, putting(put), [=, this](Result<PutReply> reply) {
    ended(reply.ok(), outcome(reply));
    if (reply) remember({key, as_object(key, std::move(reply->object))});
  });
}

void ObjectClients::remember(Glimpse glimpse) {
  if (glimpses_.size() < 8) return glimpses_.push_back(std::move(glimpse));
  glimpses_[random_.below(glimpses_.size())] = std::move(glimpse);
}

RequestOptions ObjectClients::choose_read_options() {
  if (random_.percent(40)) return {.r = majority(), .pr = majority()};
  return {
      .r = random_.percent(50) ? 1U : 2U, .pr = 0, .notfound_ok = random_.percent(70), .sloppy = random_.percent(90)};
}

RequestOptions ObjectClients::choose_write_options() {
  const auto options = [](std::uint32_t w, std::uint32_t pw, std::uint32_t node_confirms, bool sloppy = true) {
    return RequestOptions{.w = w, .dw = w, .pw = pw, .node_confirms = node_confirms, .sloppy = sloppy};
  };
  if (random_.percent(15)) return options(spec_.most_copies, spec_.most_copies, 0);
  if (random_.percent(35)) return options(majority(), majority(), 0);
  if (random_.percent(spec_.disks_forget || spec_.ledger != nullptr ? 75 : 10)) {
    return random_.percent(50) ? options(riak::kQuorumMajority, 0, 2) : options(2, 0, 0);
  }
  return options(random_.percent(40) ? 1U : riak::kQuorumMajority, 0, 0, random_.percent(90));
}

Kind ObjectClients::choose_kind() {
  if (random_.percent(60)) return Kind::value;
  return random_.percent(80) ? Kind::tombstone : Kind::expiring;
}

// Small objects are kept in their rows too, and others only in the log. A few are larger than a log file.
std::size_t ObjectClients::choose_size() {
  if (random_.percent(40)) return 0;
  return random_.between(100, random_.percent(5) ? 40'000 : 1500);
}

void ObjectClients::allow_for(const Losses& losses) {
  for (const ObjectKey& key : keys_) {
    bool given_up = losses.possibly_lost || losses.lost_keys.contains(key);
    if (spec_.ledger != nullptr) {
      // Until the operator has spoken, a key gives what it should, an error, or an answer that is marked partial.
      const Duration began = world_.scheduler().now();
      const GetRequest request{.key = key, .options = {.keep_siblings = true}};
      const auto read = world_.await(*random_.pick(cluster_.members()), getting(request), random_.next());
      if (read && read->partial) history().allow_for_partial_read(key);
      if (read) history().check_read(key, as_object(key, read->object), began, spec_.most_copies - 1);
      if (!read) world_.count("keys that gave an error until a loss was accepted");
      for (const QuarantinedCopy& copy : losses.quarantined) {
        if (copy.key == key) history_.allow_for_quarantine(key, copy.object, spec_.most_copies);
        given_up |= copy.key == key;
      }
    }
    if (given_up) history().accept_loss(key, losses.lost_keys.contains(key));
  }
}

void ObjectClients::check_snapshot(const ObjectKey& key, const Object& saved, Duration began) {
  history().check_genuine(key, saved);
  history().check_read(key, saved, began, majority() - 1);
}

void ObjectClients::check() {
  for (const ObjectKey& key : keys_) {
    // At rest the owners hold the same values, but one of them may still lack a tombstone.
    Result<Object> stored = merged_copies(cluster_.owners(key), key);
    if (!stored) {
      // A cache hid a flipped bit until now. The node must still find it, and refill, unaided.
      wait_for_rest(world_, cluster_);
      stored = merged_copies(cluster_.owners(key), key);
    }
    if (!stored) throw Failure(stored.error().message);
    history().check_final(key, *stored);
    const GetRequest request{.key = key, .options = {.keep_siblings = keeps_siblings()}};
    const auto read = world_.await(*random_.pick(cluster_.members()), getting(request), random_.next());
    if (!read) throw Failure("a healed cluster cannot read " + describe(key) + ": " + read.error().message);
    history().check_final(key, as_object(key, read->object), keeps_siblings());
  }
  if (spec_.ledger != nullptr) history().note_rest(spec_.most_copies);
}

}  // namespace kindred::sim
