#include "node/repair/sender.h"

#include <span>
#include <utility>

namespace kindred {
namespace {

// Objects go in waves, each of which is acknowledged before the next is read. That bounds memory on both sides.
constexpr std::size_t kWaveObjects = 256;
constexpr std::uint64_t kWaveBytes = kMiB;
constexpr std::size_t kWaveFetches = 32;
constexpr Duration kWaveLoading = std::chrono::milliseconds(2);
constexpr std::size_t kOutboxPage = 1024;

// Each object leaves in the task in which it is loaded. Were it held while others are read from a slow disk, it could
// arrive after its key had been deleted and the tombstone removed.
class Wave {
 public:
  Wave(const Sender& sender, Sent& sent)
      : sender_(sender),
        sent_(sent),
        most_bytes_(sender.throttle.step(kWaveBytes)),
        time_up_(sender.shard.loop.now() + kWaveLoading) {}

  // Sends the first of these keys, and as many more as fit.
  Async<Ok> send(std::span<const ObjectKey> keys) {
    return Async<Ok>([this, keys](Callback<Ok> done) {
      const auto send_if_it_fits = [this, keys](std::size_t index, const Callback<Ok>& ended) {
        index == taken_ && (index == 0 || has_room()) ? take(keys[index], ended) : ended(Ok{});
      };
      const std::size_t count = std::min(keys.size(), kWaveObjects);
      for_each_index(count, count, send_if_it_fits, std::move(done));
    });
  }

  [[nodiscard]] std::size_t taken() const { return taken_; }

 private:
  using Loaded = std::optional<StoredCopy>;

  [[nodiscard]] bool has_room() const {
    return bytes_ < most_bytes_ && fetches_ < kWaveFetches && sender_.shard.loop.now() <= time_up_;
  }

  void take(const ObjectKey& key, const Callback<Ok>& done) {
    ++taken_;
    Store& store = sender_.store;
    const Result<Loaded> warm = store.load(key, Detail::values);
    if (!is_cold(warm)) {
      if (warm && *warm) bytes_ += (*warm)->object.size();
      return deliver(key, warm, done);
    }
    ++fetches_;
    // Without even its size, an object counts as large.
    const Result<Loaded> outline = store.load(key, Detail::outline);
    bytes_ += outline && *outline ? (*outline)->bytes() : kWaveBytes / 8;
    store.fetching<Loaded>([&store, &key] { return store.load(key, Detail::values); })
        .then([this, &key, done](const Result<Loaded>& copy) { deliver(key, copy, done); });
  }

  void deliver(const ObjectKey& key, const Result<Loaded>& copy, const Callback<Ok>& done) {
    if (!copy || !*copy) return done(copy ? Status(Ok{}) : copy.error());
    const std::string_view object = (*copy)->object;
    sender_.throttle.spend(object.size());
    ++sent_.objects;
    sent_.object_bytes += object.size();
    sender_.destination->deliver(key, object, done);
  }

  const Sender& sender_;
  Sent& sent_;
  std::uint64_t most_bytes_;
  Instant time_up_;
  std::size_t taken_ = 0;
  std::size_t fetches_ = 0;
  std::uint64_t bytes_ = 0;
};

Async<Sent> push_keys(Sender sender, std::vector<ObjectKey> keys) {
  Sent sent;
  for (std::size_t next = 0; next < keys.size();) {
    co_await sender.throttle.wait(sender.deadline);
    // Past the deadline the receiver may have asked again, and two senders would exceed the throttle for good.
    sent.complete = sender.shard.loop.now() < sender.deadline;
    if (!sent.complete) break;
    Wave wave(sender, sent);
    co_await wave.send(std::span(keys).subspan(next));
    next += wave.taken();
    sent.last_key = keys[next - 1];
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
    co_await outbox.clear(name, page);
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
