#include "mdc_repl/snapshot/loader.h"

#include <array>
#include <utility>

namespace kindred::snapshot {
namespace {

constexpr std::size_t kBatchBytes = 1 << 20;
constexpr std::size_t kBatchEntries = 1000;
constexpr std::size_t kBatchesAtOnce = 4;

constexpr std::array<std::string_view, 6> kEffectNames{"merged", "unchanged", "added", "changed", "deleted", "refused"};

}  // namespace

Status Loader::add(EntryWrite write, std::uint64_t number) {
  Status room = await(write.entry.key);
  if (room && (filling_.numbers.size() == kBatchEntries || filling_.bytes + write.entry.size() > kBatchBytes)) {
    room = send();
  }
  if (!room) return room;
  unanswered_.insert(hash_of(write.entry.key));
  filling_.bytes += write.entry.size();
  filling_.numbers.push_back(number);
  filling_.request.writes.push_back(std::move(write));
  return Ok{};
}

Status Loader::drain() {
  Status status = send();
  while (status && !sent_.empty()) status = await_oldest();
  return status;
}

Status Loader::send() {
  if (filling_.numbers.empty()) return Ok{};
  while (sent_.size() == kBatchesAtOnce || bytes_sent_ > kBatchesAtOnce * kBatchBytes) {
    if (Status answered = await_oldest(); !answered) return answered;
  }
  Batch& batch = sent_.emplace_back(std::exchange(filling_, {}));
  bytes_sent_ += batch.bytes;
  batch.request.rules = rules_;
  batch.reply =
      std::async(cluster_.launch_policy(), [&cluster = cluster_, &batch] { return cluster.write(batch.request); });
  return Ok{};
}

Status Loader::await_oldest() {
  const Result<std::vector<EntryOutcome>> outcomes = sent_.front().reply.get();
  const Batch batch = std::move(sent_.front());
  sent_.pop_front();
  bytes_sent_ -= batch.bytes;
  if (!outcomes) return outcomes.error();
  for (std::size_t index = 0; index < outcomes->size(); ++index) {
    const ObjectKey& key = batch.request.writes[index].entry.key;
    unanswered_.erase(hash_of(key));
    ++counts_.by_effect[(*outcomes)[index].effect];
    if ((*outcomes)[index].stays_gone) ++counts_.still_gone;
    listener_(key, batch.numbers[index], (*outcomes)[index]);
  }
  return Ok{};
}

Json::Object LoadCounts::to_json() const {
  Json::Object members;
  for (std::size_t effect = 0; effect < kEffectNames.size(); ++effect) {
    members.emplace_back(kEffectNames[effect], (*this)[static_cast<Effect>(effect)]);
  }
  return members;
}

std::string_view name_of(Effect effect) { return kEffectNames[static_cast<std::size_t>(effect)]; }

}  // namespace kindred::snapshot
