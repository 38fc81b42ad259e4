#pragma once

#include <deque>
#include <future>
#include <map>
#include <unordered_set>

#include "cli/snapshot/bulk_api.h"

namespace kindred::snapshot {

// Writes entries to a cluster in batches, a few at once, in bounded memory. Entries for the same key are written in
// the order given.
class Loader {
 public:
  // Hears of each entry in order, with the number that it was added under.
  using Listener = std::function<void(const ObjectKey& key, std::uint64_t number, const EntryOutcome& outcome)>;

  Loader(const BulkApi& api, const WriteRules& rules, Listener listener)
      : api_(api), rules_(rules), listener_(std::move(listener)) {}

  // The error may be an earlier entry's.
  Status add(EntryWrite write, std::uint64_t number = 0);

  // Returns when the listener has heard of every entry that was added for this key.
  Status await(const ObjectKey& key) { return unanswered_.contains(hash_of(key)) ? drain() : Ok{}; }

  // Returns when everything that was added has been written.
  Status drain();

  [[nodiscard]] std::uint64_t count(Effect effect) const;

  // The number of entries with each effect, by its name.
  [[nodiscard]] Json::Object counts() const;

 private:
  struct Batch {
    WriteEntries request;
    std::vector<std::uint64_t> numbers;
    std::size_t bytes = 0;
    std::future<Result<std::vector<EntryOutcome>>> reply;  // Last, since it waits for the thread that reads the rest.
  };

  Status send();
  Status await_oldest();

  const BulkApi& api_;
  WriteRules rules_;
  Listener listener_;
  Batch filling_;
  std::deque<Batch> sent_;
  std::size_t bytes_sent_ = 0;
  std::unordered_set<std::uint64_t> unanswered_;  // Hashes of keys.
  std::map<Effect, std::uint64_t> counts_;
};

[[nodiscard]] std::string_view name_of(Effect effect);

}  // namespace kindred::snapshot
