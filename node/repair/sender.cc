#include "node/repair/sender.h"

#include <utility>

#include "node/runtime/async.h"

namespace kindred {
namespace {

// Objects go in waves, each of which is acknowledged before the next is read. That bounds memory on both sides.
constexpr std::size_t kWaveObjects = 256;
constexpr std::uint64_t kWaveBytes = kMiB;
constexpr Duration kWaveLoading = std::chrono::milliseconds(2);  // The loop reads them, perhaps from a cold disk.
constexpr std::size_t kOutboxPage = 1024;

struct Push {
  Sender sender;
  std::vector<ObjectKey> keys;
  std::size_t next = 0;
  Sent sent;
};

void send_wave(const std::shared_ptr<Push>& push, const Callback<Next>& next) {
  struct Loaded {
    std::size_t key;
    std::string object;
  };
  const Sender& sender = push->sender;
  // Whoever asked may have given up and asked again. Sending for both would run up a debt that is never paid.
  push->sent.complete = sender.shard.loop.now() < sender.deadline;
  if (!push->sent.complete) return next(Next::stop);

  auto wave = std::make_shared<std::vector<Loaded>>();
  const std::size_t end = std::min(push->keys.size(), push->next + kWaveObjects);
  std::uint64_t bytes = 0;
  const Instant time_up = sender.shard.loop.now() + kWaveLoading;
  for (const std::uint64_t most = sender.throttle.step(kWaveBytes); push->next < end && bytes < most; ++push->next) {
    if (!wave->empty() && sender.shard.loop.now() > time_up) break;
    const Result<std::optional<StoredCopy>> copy = sender.store.load(push->keys[push->next]);
    if (!copy) return next(copy.error());
    if (!*copy) continue;
    bytes += (*copy)->object.size();
    wave->push_back({push->next, std::string((*copy)->object)});
  }
  sender.throttle.spend(bytes);
  push->sent += {.objects = wave->size(), .object_bytes = bytes};
  if (!wave->empty()) push->sent.last_key = push->keys[wave->back().key];
  const auto deliver = [push, wave](std::size_t index, Callback<Ok> delivered) {
    push->sender.destination->deliver(push->keys[(*wave)[index].key], (*wave)[index].object, std::move(delivered));
  };
  for_each_index(wave->size(), wave->size(), deliver,
                 then_say(push->next < push->keys.size() ? Next::again : Next::stop, next));
}

// A callback that ends with what `total` has come to by then.
Callback<Ok> report(std::shared_ptr<const Sent> total, const Callback<Sent>& done) {
  return on_success<Ok>(done, [total = std::move(total), done](Ok) { done(*total); });
}

}  // namespace

Sent& Sent::operator+=(const Sent& more) {
  objects += more.objects;
  object_bytes += more.object_bytes;
  digest_bytes += more.digest_bytes;
  complete = complete && more.complete;
  if (more.last_key) last_key = more.last_key;
  return *this;
}

void Sender::push(std::vector<ObjectKey> keys, Callback<Sent> done) const {
  if (keys.empty()) return done(Sent{});
  auto push = std::make_shared<Push>(Push{*this, std::move(keys)});
  const auto step = [push](const Callback<Next>& next) {
    const auto wake = [push, next, woken = std::make_shared<bool>(false)] {
      if (!std::exchange(*woken, true)) send_wave(push, next);
    };
    const Sender& sender = push->sender;
    sender.throttle.when_paid(wake);
    if (sender.deadline != Instant::max()) sender.shard.loop.after(sender.deadline - sender.shard.loop.now(), wake);
  };
  repeat(shard.loop, step, report({push, &push->sent}, done));
}

void Sender::reconcile(Arc arc, std::vector<KeyVersion> versions, Callback<Sent> done) const {
  if (versions.empty()) return done(Sent{});
  std::vector<VersionId> ids;
  ids.reserve(versions.size());
  for (const KeyVersion& version : versions) ids.push_back({hash_of(version.key), version.version.digest});
  const std::uint64_t digest_bytes = ids.size() * sizeof(VersionId);
  shard.counters.comparison_bytes += digest_bytes;

  auto push_lacking = [*this, versions = std::move(versions), digest_bytes,
                       done](const std::vector<std::uint32_t>& lacking) {
    std::vector<ObjectKey> keys;
    for (const std::uint32_t position : lacking) {
      if (position < versions.size()) keys.push_back(versions[position].key);
    }
    push(std::move(keys), on_success<Sent>(done, [&counters = shard.counters, digest_bytes, done](Sent sent) {
           counters.comparison_objects += sent.objects;
           done(sent += {.digest_bytes = digest_bytes});
         }));
  };
  destination->offer(arc, std::move(ids), on_success<std::vector<std::uint32_t>>(done, std::move(push_lacking)));
}

void Sender::reconcile_arc(Arc arc, std::function<bool(const ObjectKey&)> wanted, Callback<Sent> done) const {
  auto total = std::make_shared<Sent>();
  const auto visit = [*this, arc, wanted = std::move(wanted), total](std::vector<KeyVersion> versions,
                                                                     const Callback<Ok>& next) {
    std::erase_if(versions, [&](const KeyVersion& version) { return !wanted(version.key); });
    reconcile(arc, std::move(versions), on_success<Sent>(next, [total, next](const Sent& sent) {
                *total += sent;
                next(Ok{});
              }));
  };
  for_each_version_page(shard.loop, store, arc, visit, report(total, done));
}

void Sender::drain(Outbox& outbox, std::string name, std::function<bool(const ObjectKey&)> wanted,
                   Callback<Sent> done) const {
  struct Pass {
    Sender sender;
    std::string name;
    std::function<bool(const ObjectKey&)> wanted;
    std::vector<OwedKey> page;
    Sent total;
  };
  auto pass = std::make_shared<Pass>(Pass{*this, std::move(name), std::move(wanted)});
  const auto send_page = [&outbox, pass](const Callback<Next>& next) {
    std::vector<ObjectKey> keys;
    for (const OwedKey& owed : pass->page) {
      if (pass->wanted(owed.key)) keys.push_back(owed.key);
    }
    pass->sender.push(std::move(keys), on_success<Sent>(next, [&outbox, pass, next](const Sent& sent) {
                        pass->total += sent;
                        for (const OwedKey& owed : pass->page) outbox.clear(pass->name, owed);
                        next(pass->page.size() == kOutboxPage ? Next::again : Next::stop);
                      }));
  };
  const auto step = [&outbox, pass, send_page](const Callback<Next>& next) {
    const auto after = pass->page.empty() ? std::nullopt : std::optional(pass->page.back().key);
    outbox.read(pass->name, after, kOutboxPage,
                on_success<std::vector<OwedKey>>(next, [pass, send_page, next](std::vector<OwedKey> page) {
                  pass->page = std::move(page);
                  send_page(next);
                }));
  };
  repeat(shard.loop, step, report({pass, &pass->total}, done));
}

}  // namespace kindred
