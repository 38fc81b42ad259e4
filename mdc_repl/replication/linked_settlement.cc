#include "mdc_repl/replication/linked_settlement.h"

#include "mdc_repl/replication/linked_removals.h"

namespace kindred::replication {
namespace {

constexpr std::size_t kPageKeys = 256;
constexpr std::size_t kPagesAtOnce = 4;

}  // namespace

void LinkedSettlement::confirm(TombstoneBatch& batch, Callback<Ok> done) { begin_round(batch).then(std::move(done)); }

void LinkedSettlement::report_strays(TombstoneBatch& batch, Callback<Ok> done) {
  or_defer(batch, check_strays(batch)).then(std::move(done));
}

void LinkedSettlement::release(TombstoneBatch& batch, Callback<Ok> done) {
  record_and_remove(batch).then(std::move(done));
}

bool LinkedSettlement::is_replicated_candidate(const TombstoneBatch& batch, std::size_t index) {
  return !batch.deferred[index] && store_.group_of(batch.keys[index].key.bucket).replicated;
}

// Defers the replicated keys that the other clusters were not asked about, because a link was added or a bucket opted
// in after the round began. Gives whether any replicated key remains.
bool LinkedSettlement::keep_submitted(TombstoneBatch& batch) {
  if (clusters_.all().empty()) return false;
  bool any = false;
  for (std::size_t index = 0; index < batch.keys.size(); ++index) {
    if (!is_replicated_candidate(batch, index)) continue;
    batch.deferred[index] = !submitted_[index];
    any = any || submitted_[index];
  }
  return any;
}

SettlementRequest LinkedSettlement::request_for(SettlementStep step) const {
  return {.step = step, .asker = clusters_.local().view->config->cluster, .topology = topology_};
}

// Runs a step in the other clusters, if any key needs it. If it fails, the round goes on without the replicated keys.
Async<Ok> LinkedSettlement::or_defer(TombstoneBatch& batch, Async<Ok> step) {
  if (!keep_submitted(batch)) co_return Ok{};
  const Status status = co_await attempt(std::move(step));
  if (status) co_return Ok{};
  clusters_.local().log.debug("tombstones stay for now: {}", status.error().message);
  for (std::size_t index = 0; index < batch.keys.size(); ++index) {
    if (is_replicated_candidate(batch, index)) batch.deferred[index] = true;
  }
  co_return Ok{};
}

Async<Ok> LinkedSettlement::begin_round(TombstoneBatch& batch) {
  co_await spread_settings(clusters_.local(), initial_removal_records(clusters_));
  topology_.clear();
  submitted_.assign(batch.keys.size(), false);
  for (std::size_t index = 0; index < batch.keys.size() && !clusters_.all().empty(); ++index) {
    submitted_[index] = is_replicated_candidate(batch, index);
  }
  co_return co_await or_defer(batch, examine(batch));
}

Async<Ok> LinkedSettlement::examine(TombstoneBatch& batch) {
  SettlementReply reply = co_await ask_linked_clusters(clusters_, request_for(SettlementStep::topology));
  topology_ = std::move(reply.topology);
  message_age_ = std::max(message_age_, reply.report.max_message_age);
  batch.remote_message_age = message_age_;
  co_return co_await ask_by_page(batch, SettlementStep::examine);
}

Async<Ok> LinkedSettlement::check_strays(TombstoneBatch& batch) {
  const SettlementReply reply = co_await ask_linked_clusters(clusters_, request_for(SettlementStep::report_strays));
  if (reply.report.max_message_age > message_age_) {
    message_age_ = reply.report.max_message_age;
    co_return Error{ErrorCode::conflict, "a node elsewhere accepts older messages than were waited for"};
  }
  for (std::size_t index = 0; index < batch.keys.size(); ++index) {
    const Arc arc = clusters_.local().view->config->arc_of(batch.keys[index].key);
    if (is_replicated_candidate(batch, index) && reply.report.unclean.contains(arc)) batch.deferred[index] = true;
  }
  co_return Ok{};
}

Async<Ok> LinkedSettlement::record_and_remove(TombstoneBatch& batch) {
  Removal replicated;
  Removal unreplicated;
  const auto add = [&](std::size_t index) -> Status {
    if (batch.deferred[index]) return Ok{};
    const DeadKey& dead = batch.keys[index];
    const Result<OpenCopy> copy = store_.open_copy(dead.key, Detail::outline);
    if (!copy) return copy.error();
    if (!copy->header || copy->header->version.digest != dead.digest) return Ok{};
    Removal& removal = store_.group_of(dead.key.bucket).replicated ? replicated : unreplicated;
    removal[slot_of(dead.key.bucket)].add(copy->object);
    return Ok{};
  };
  co_await fetching_each(store_, batch.keys.size(), add);
  co_await record_removal(clusters_, replicated, true);
  co_await record_removal(clusters_, unreplicated, false);
  co_return co_await or_defer(batch, remove(batch));
}

// The owners are examined again, because one that held nothing may since have been handed an old value by a stand-in.
Async<Ok> LinkedSettlement::remove(TombstoneBatch& batch) {
  co_await ask_by_page(batch, SettlementStep::examine);
  co_return co_await ask_by_page(batch, SettlementStep::remove);
}

Async<Ok> LinkedSettlement::ask_by_page(TombstoneBatch& batch, SettlementStep step) {
  return for_each_index((batch.keys.size() + kPageKeys - 1) / kPageKeys, kPagesAtOnce,
                        [this, &batch, step](std::size_t page) { return ask_about_page(batch, step, page); });
}

Async<Ok> LinkedSettlement::ask_about_page(TombstoneBatch& batch, SettlementStep step, std::size_t page) {
  SettlementRequest request = request_for(step);
  std::vector<std::size_t> asked;
  const std::size_t first = page * kPageKeys;
  const auto add = [&](std::size_t offset) -> Status {
    const std::size_t index = first + offset;
    if (!submitted_[index] || batch.deferred[index]) return Ok{};
    const Result<OpenCopy> copy = store_.open_copy(batch.keys[index].key, Detail::outline);
    if (!copy) return copy.error();
    batch.deferred[index] = !copy->header || copy->header->version.digest != batch.keys[index].digest;
    if (batch.deferred[index]) return Ok{};
    asked.push_back(index);
    request.keys.push_back(batch.keys[index]);
    std::vector<Dot>& dots = request.dots.emplace_back();
    for (const Sibling& sibling : copy->object.siblings) dots.push_back(sibling.dot);
    if (step == SettlementStep::remove) request.removal[slot_of(batch.keys[index].key.bucket)].add(copy->object);
    return Ok{};
  };
  co_await fetching_each(store_, std::min(kPageKeys, batch.keys.size() - first), add);
  if (asked.empty()) co_return Ok{};
  const SettlementReply reply = co_await ask_linked_clusters(clusters_, std::move(request));
  for (const std::uint32_t place : reply.deferred) {
    if (place < asked.size()) batch.deferred[asked[place]] = true;
  }
  co_return Ok{};
}

}  // namespace kindred::replication
