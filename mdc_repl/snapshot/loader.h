#pragma once

#include <deque>
#include <future>
#include <map>
#include <unordered_set>

#include "mdc_repl/snapshot/bulk_client.h"

namespace kindred::snapshot {

// What became of the entries that were written.
struct LoadCounts {
  std::map<Effect, std::uint64_t> by_effect;
  std::uint64_t still_gone = 0;  // Merged into keys that are deleted or expired all the same.

  [[nodiscard]] std::uint64_t operator[](Effect effect) const {
    return by_effect.contains(effect) ? by_effect.at(effect) : 0;
  }

  // The number of entries with each effect, by its name.
  [[nodiscard]] Json::Object to_json() const;
};

// Writes entries to a cluster in batches, a few at once, in bounded memory. Entries for the same key are written in
// the order given.
class Loader {
 public:
  // Hears of each entry in order, with the number that it was added under.
  using Listener = std::function<void(const ObjectKey& key, std::uint64_t number, const EntryOutcome& outcome)>;

  Loader(const BulkClient& cluster, const WriteRules& rules, Listener listener)
      : cluster_(cluster), rules_(rules), listener_(std::move(listener)) {}

  // The error may be an earlier entry's.
  Status add(EntryWrite write, std::uint64_t number = 0);

  // Returns when the listener has heard of every entry that was added for this key.
  Status await(const ObjectKey& key) { return unanswered_.contains(hash_of(key)) ? drain() : Ok{}; }

  // Returns when everything that was added has been written.
  Status drain();

  [[nodiscard]] const LoadCounts& counts() const { return counts_; }

 private:
  struct Batch {
    WriteEntries request;
    std::vector<std::uint64_t> numbers;
    std::size_t bytes = 0;
    std::future<Result<std::vector<EntryOutcome>>> reply;  // Last, since it waits for the thread that reads the rest.
  };

  Status send();
  Status await_oldest();

  const BulkClient& cluster_;
  WriteRules rules_;
  Listener listener_;
  Batch filling_;
  std::deque<Batch> sent_;
  std::size_t bytes_sent_ = 0;
  std::unordered_set<std::uint64_t> unanswered_;  // Hashes of keys.
  LoadCounts counts_;
};

[[nodiscard]] std::string_view name_of(Effect effect);

}  // namespace kindred::snapshot
