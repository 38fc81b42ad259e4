#pragma once

#include <map>
#include <span>

#include "chat/archive_keys.h"
#include "chat/count_tree.h"
#include "chat/store/documents.h"

namespace kindred::chat {

// The reads and writes that the calls on one player's archive share. It lasts for one call.
class StoredArchive {
 public:
  // A majority sees everything that filing has written, since that writes to a majority.
  enum class Quorum { usual, majority };

  struct Read {
    Document document;
    std::string context;
  };

  // Which message has an id. Until it is settled, another may still turn out to have it.
  struct Verdict {
    IdClaim claim;
    bool settled = false;
    bool may_be_contested = true;  // Otherwise a plain write claims it, which costs less than a vote.
  };
  using Verdicts = std::map<std::string, Verdict>;

  StoredArchive(Documents& heads, std::string_view player) : heads_(heads), keys_(player) {}

  [[nodiscard]] const ArchiveKeys& keys() const { return keys_; }
  [[nodiscard]] KeyValue& cluster() const { return heads_.cluster(); }

  Async<ArchiveHead> read_head(Quorum quorum, Instant deadline);
  Async<Ok> change_head(const std::function<void(ArchiveHead& head, WallTime now)>& change, Instant deadline);

  // In the order of the keys. A missing key gives an empty document.
  Async<std::vector<Read>> read_all(const std::vector<std::string>& keys, Quorum quorum, Instant deadline);

  // A read of the keys from `prefix` + `first` to `prefix` + `last`.
  [[nodiscard]] Range range_of(const std::string& prefix, std::string_view first, std::string_view last,
                               std::size_t limit) const;

  // Empty if no sibling is sound.
  Result<Document> document_in(const RangeRow& row) const;

  // A write to a majority of the owners.
  Result<Store> write_of(std::string key, const Document& document, std::string context = {}) const;
  [[nodiscard]] Remove removal_of(std::string key, std::string context = {}) const;

  // Each fails if any of its requests does.
  Async<Ok> write_all(std::vector<Store> writes, Instant deadline);
  Async<Ok> remove_all(std::vector<Remove> removals, Instant deadline);

  // Calls `work` until the trees lacked no node for it. `contexts` gets those of the nodes that are read.
  Async<Ok> with_nodes(CountTrees& trees, const std::function<void()>& work, Quorum quorum, Instant deadline,
                       std::map<std::string, std::string>* contexts = nullptr);

  // A verdict for the id of each entry that is not claimed. With `claim`, ids that are free are claimed for their first
  // entries. Too few owners is no failure: the verdict is then not settled.
  Async<Verdicts> judge_ids(std::span<const ArchiveEntry> entries, bool claim, Instant deadline);

  // Gives each entry that repeats another message that message's position, and each whose id is another message's an id
  // of its own. The result has each position once, in order, and none below `floor`.
  Async<std::vector<ArchiveEntry>> without_repeats(std::vector<ArchiveEntry> entries, std::string_view floor,
                                                   bool claim, Instant deadline);

 private:
  [[nodiscard]] Get read_of(const std::string& key, Quorum quorum) const;
  Result<Read> parsed(const std::string& key, Result<Fetched> fetched) const;

  Documents& heads_;
  const ArchiveKeys keys_;
};

}  // namespace kindred::chat
