#include "node/salvage/store_salvage.h"

#include <algorithm>

#include "node/repair/removal_records.h"
#include "node/salvage/owners.h"

namespace kindred {
namespace {

constexpr std::uint64_t kSalvagePageBytes = 256 * kKiB;
constexpr std::size_t kCopiesAtOnce = 128;  // They share an fsync.
constexpr std::uint64_t kQuarantineFileBytes = kMiB;

// Roughly, with its clock and names.
std::uint64_t bytes_of(const auto& copies) {
  constexpr std::uint64_t kOverhead = 100;
  std::uint64_t bytes = 0;
  for (const auto& copy : copies) bytes += copy.object.size() + copy.key.name.size() + kOverhead;
  return bytes;
}

}  // namespace

StoreSalvage::StoreSalvage(SalvageContext& context, SetAsideStore store)
    : context_(context),
      shard_(context.shard),
      path_(shard_.options.data_dir + "/" + store.name),
      old_shard_(store.shard) {}

template <typename T>
Async<T> StoreSalvage::on_disk(std::function<Result<T>()> work) {
  return Async<T>([this, work = std::move(work)](const Callback<T>& done) {
    offloaded<T>(shard_.loop, Lane::salvage, work).then([this, done](Result<T> result) {
      read_failure_ = result ? std::nullopt : std::optional(result.error());
      done(std::move(result));
    });
  });
}

Async<Ok> StoreSalvage::advance() {
  if (read_failure_ && read_failure_->code == ErrorCode::damaged) start_again();
  if (stage_ == Stage::unopened) co_await open();
  // This node's records may be as old as the store, and know nothing of the tombstones that were removed since.
  if (stage_ == Stage::opened && (store_->state().owner == shard_.view->self || shard_.view->all_up())) classify();
  while (stage_ == Stage::merging || (stage_ == Stage::screening && shard_.view->all_up())) co_await salvage_page();
  co_return Ok{};
}

// Opening the store again rebuilds its index, which may put more arcs in doubt.
void StoreSalvage::start_again() {
  enter(Stage::unopened);
  current_ = {};
  whole_ = {};
  position_.clear();
  doubtful_.clear();
  copies_read_ = 0;
}

Async<Ok> StoreSalvage::open() {
  const std::uint64_t memory = shard_.options.memory_bytes / shard_.store_count / 8;
  const auto work = [&files = context_.files, path = path_, memory]() -> Result<std::shared_ptr<OldStore>> {
    if (is_salvaged(files, path)) return std::shared_ptr<OldStore>();
    Result<std::unique_ptr<OldStore>> opened = OldStore::open(files, path, memory);
    if (!opened) return opened.error();
    return std::shared_ptr<OldStore>(*std::move(opened));
  };
  store_ = co_await on_disk<std::shared_ptr<OldStore>>(work);
  enter(store_ ? Stage::opened : Stage::read);
  co_return Ok{};
}

void StoreSalvage::classify() {
  const StoreState& state = store_->state();
  origin_ = origin_of(state, old_shard_, *shard_.view, context_.former_ids);
  if (origin_ == Origin::another_cluster) return enter(Stage::foreign);
  shard_.log.warning("salvaging {}", path_);
  if (origin_ == Origin::this_cluster && is_current(state, old_shard_, *shard_.view)) {
    // The whole folder may be an older copy, whose records cannot show that. The store in use takes over the old one's
    // epoch with its data, so that the rollback is still noticed when the other members are heard.
    if (state.owner == shard_.view->self) {
      context_.store.change_state([&state](StoreState& in_use) { in_use.epoch = std::min(in_use.epoch, state.epoch); });
    }
    whole_ = whole_arcs(state);
    for (Arc arc = 0; arc < kArcCount; ++arc) {
      if (!state.doubtful.contains(arc)) current_.insert(arc);
    }
  }
  enter(current_.empty() ? Stage::screening : Stage::merging);
}

void StoreSalvage::enter(Stage stage) {
  stage_ = stage;
  if (stage != Stage::unopened && stage != Stage::read && stage != Stage::foreign) return;
  // Closing a store blocks too.
  shard_.loop.offload(
      Lane::salvage, [store = std::move(store_)]() mutable { store.reset(); }, [] {});
}

Async<Ok> StoreSalvage::salvage_page() {
  co_await context_.throttle.wait();
  const auto read = [store = store_, position = position_, bytes = context_.throttle.step(kSalvagePageBytes)] {
    return store->read(position, bytes);
  };
  OldPage page = co_await on_disk<OldPage>(read);
  context_.throttle.spend(bytes_of(page.copies));

  const bool merging = stage_ == Stage::merging;
  std::erase_if(page.copies, [&](const OldCopy& copy) {
    const Arc arc = shard_.view->config->arc_of(copy.key);
    arcs_seen_.insert(arc);
    return current_.contains(arc) != merging;
  });
  std::vector<QuarantinedCopy> doubtful;
  const auto salvage = [&](std::size_t index) {
    const OldCopy& copy = page.copies[index];
    return merging ? merge_here(shard_, copy.key, copy.object) : screen(copy, doubtful);
  };
  co_await for_each_index(page.copies.size(), kCopiesAtOnce, salvage);

  // In order, so that a second attempt makes the same files.
  std::ranges::sort(doubtful, {}, &QuarantinedCopy::key);
  if (page.next.empty() || bytes_of(doubtful_) + bytes_of(doubtful) >= kQuarantineFileBytes) {
    doubtful.insert(doubtful.begin(), doubtful_.begin(), doubtful_.end());
    co_await context_.quarantine.add(std::move(doubtful));
    doubtful_.clear();
  } else {
    std::ranges::move(doubtful, std::back_inserter(doubtful_));
  }
  copies_read_ += page.copies.size();
  position_ = std::move(page.next);
  if (position_.empty()) enter(merging && current_.size() < kArcCount ? Stage::screening : Stage::read);
  co_return Ok{};
}

// The owners are asked before the records are looked at. A removal is recorded before its tombstones go, so one that
// is under way shows in one or the other.
Async<Ok> StoreSalvage::screen(const OldCopy& copy, std::vector<QuarantinedCopy>& doubtful) {
  Object held = co_await read_from_owners(shard_, copy.key, copy.object);
  // An owner's old copy is one of the key's n, and the refill may come only after it has gone.
  const ClusterConfig& config = *shard_.view->config;
  const auto is_held = [&held](const Sibling& sibling) { return held.holds(sibling.dot); };
  const bool is_needed = config.holds(shard_.view->seat, copy.key.bucket, config.arc_of(copy.key)) &&
                         std::ranges::any_of(copy.object.siblings, is_held);
  if (is_needed) co_await merge_here(shard_, copy.key, held);
  if (origin_ == Origin::unknown) {
    if (held.merge(copy.object)) doubtful.push_back({copy.key, copy.object, QuarantinedCopy::Reason::unknown_cluster});
    co_return Ok{};
  }
  const Judgement judgement = judge_old_copy(copy.object, std::move(held), [&](const Sibling& sibling) {
    return may_have_been_deleted(shard_, copy.key.bucket, sibling);
  });
  if (judgement.quarantine) doubtful.push_back({copy.key, copy.object});
  if (!judgement.to_merge.siblings.empty()) co_await merge_here(shard_, copy.key, judgement.to_merge);
  co_return Ok{};
}

}  // namespace kindred
