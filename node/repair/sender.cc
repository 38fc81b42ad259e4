#include "node/repair/sender.h"

#include <utility>

namespace kindred {
namespace {

// Objects go in waves, each of which is acknowledged before the next is read. That bounds memory on both sides.
constexpr std::size_t kWaveObjects = 256;
constexpr std::uint64_t kWaveBytes = kMiB;
constexpr Duration kWaveLoading = std::chrono::milliseconds(2);  // The loop reads them, perhaps from a cold disk.
constexpr std::size_t kOutboxPage = 1024;

struct Wave {
  std::vector<std::pair<const ObjectKey*, std::string>> objects;  // Encoded.
  std::uint64_t bytes = 0;
};

// Loads from `keys[next]` on, and moves `next` past what it has taken.
Result<Wave> load_wave(const Sender& sender, const std::vector<ObjectKey>& keys, std::size_t& next) {
  Wave wave;
  const std::size_t end = std::min(keys.size(), next + kWaveObjects);
  const Instant time_up = sender.shard.loop.now() + kWaveLoading;
  for (const std::uint64_t most = sender.throttle.step(kWaveBytes); next < end && wave.bytes < most; ++next) {
    if (!wave.objects.empty() && sender.shard.loop.now() > time_up) break;
    const Result<std::optional<StoredCopy>> copy = sender.store.load(keys[next]);
    if (!copy) return copy.error();
    if (!*copy) continue;
    wave.bytes += (*copy)->object.size();
    wave.objects.emplace_back(&keys[next], (*copy)->object);
  }
  return wave;
}

Async<Ok> deliver_wave(Destination& destination, const Wave& wave) {
  return Async<Ok>([&destination, &wave](Callback<Ok> done) {
    const auto deliver = [&destination, &wave](std::size_t index, Callback<Ok> delivered) {
      destination.deliver(*wave.objects[index].first, wave.objects[index].second, std::move(delivered));
    };
    for_each_index(wave.objects.size(), wave.objects.size(), deliver, std::move(done));
  });
}

Async<Sent> push_keys(Sender sender, std::vector<ObjectKey> keys) {
  Sent sent;
  for (std::size_t next = 0; next < keys.size();) {
    co_await sender.throttle.wait(sender.deadline);
    // Past the deadline the receiver may have asked again, and two senders would exceed the throttle for good.
    sent.complete = sender.shard.loop.now() < sender.deadline;
    if (!sent.complete) break;
    const Wave wave = co_await load_wave(sender, keys, next);
    sender.throttle.spend(wave.bytes);
    sent.objects += wave.objects.size();
    sent.object_bytes += wave.bytes;
    if (!wave.objects.empty()) sent.last_key = *wave.objects.back().first;
    co_await deliver_wave(*sender.destination, wave);
  }
  co_return sent;
}

Async<Sent> reconcile_versions(Sender sender, Arc arc, std::vector<KeyVersion> versions) {
  if (versions.empty()) co_return Sent{};
  std::vector<VersionId> ids;
  ids.reserve(versions.size());
  for (const KeyVersion& version : versions) ids.push_back({hash_of(version.key), version.version.digest});
  const std::uint64_t digest_bytes = ids.size() * sizeof(VersionId);
  sender.shard.counters.comparison_bytes += digest_bytes;

  const std::vector<std::uint32_t> lacking = co_await Async<std::vector<std::uint32_t>>(
      [&](auto done) { sender.destination->offer(arc, std::move(ids), std::move(done)); });
  std::vector<ObjectKey> keys;
  for (const std::uint32_t position : lacking) {
    if (position < versions.size()) keys.push_back(versions[position].key);
  }
  Sent sent = co_await sender.push(std::move(keys));
  sender.shard.counters.comparison_objects += sent.objects;
  sent.digest_bytes += digest_bytes;
  co_return sent;
}

Async<Sent> reconcile_pages(Sender sender, Arc arc, Sender::KeyFilter wanted) {
  Sent total;
  for (std::optional<std::string> start = ""; start;) {
    VersionPage page = co_await read_versions(sender.store, arc, *start);
    start = std::move(page.next);
    std::erase_if(page.versions, [&](const KeyVersion& version) { return !wanted(version.key); });
    total += co_await sender.reconcile(arc, std::move(page.versions));
  }
  co_return total;
}

Async<Sent> drain_outbox(Sender sender, Outbox& outbox, std::string name, Sender::KeyFilter wanted) {
  Sent total;
  for (std::optional<ObjectKey> after;;) {
    const std::vector<OwedKey> page = co_await outbox.read(name, after, kOutboxPage);
    std::vector<ObjectKey> keys;
    for (const OwedKey& owed : page) {
      if (wanted(owed.key)) keys.push_back(owed.key);
    }
    total += co_await sender.push(std::move(keys));
    for (const OwedKey& owed : page) outbox.clear(name, owed);
    if (page.size() < kOutboxPage) co_return total;
    after = page.back().key;
  }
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

// Each coroutine takes a copy of the sender, since this one may be gone before the work ends.
Async<Sent> Sender::push(std::vector<ObjectKey> keys) const { return push_keys(*this, std::move(keys)); }

Async<Sent> Sender::reconcile(Arc arc, std::vector<KeyVersion> versions) const {
  return reconcile_versions(*this, arc, std::move(versions));
}

Async<Sent> Sender::reconcile_arc(Arc arc, KeyFilter wanted) const {
  return reconcile_pages(*this, arc, std::move(wanted));
}

Async<Sent> Sender::drain(Outbox& outbox, std::string name, KeyFilter wanted) const {
  return drain_outbox(*this, outbox, std::move(name), std::move(wanted));
}

}  // namespace kindred
