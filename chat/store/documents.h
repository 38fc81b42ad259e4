#pragma once

#include <atomic>
#include <functional>

#include "chat/store/stored_documents.h"

namespace kindred::chat {

struct StoreOptions {
  DocumentLimits limits;

  // A load that finds siblings stores their merge before it returns.
  bool write_back = true;

  // Removal records older than this are dropped, once enough have gathered and every owner can be read.
  Duration keep_removals = std::chrono::days(90);

  OnDamage on_damage;
};

// What becomes of a change when the document cannot be read.
enum class IfUnread {
  fail,
  send_alone,             // It is made to an empty document, which is stored beside the others.
  fail_without_majority,  // It fails also if fewer than a majority of the owners can be read.
};

class Documents;

// How one kind of document differs from the others in being changed.
struct ChangeRules {
  // Whether a change has the same effect when it is made to a copy that is out of date.
  bool changes_always_hold = false;

  // Stores removals elsewhere before they are dropped from `key`. If it fails, they stay.
  Async<Ok> (*archive)(Documents& store, const std::string& key, const Document& removals, Instant deadline) = nullptr;
};

// One bucket of chat documents: reads and merges siblings, and writes changes back. Thread-safe. A damaged sibling is
// passed over, reported to StoreOptions::on_damage, and never written over.
class Documents {
 public:
  // Sets the whole document's next state. If it fails, nothing is written. It may be called again with a fresher copy.
  using Change = std::function<Async<Ok>(Document& document, WallTime now)>;

  // `cluster` must outlive the store.
  Documents(KeyValue& cluster, BucketId bucket, const Format& format, StoreOptions options, ChangeRules rules = {});

  // A missing key is an empty document. It fails if no owner answered, or if every sibling is damaged.
  Async<Document> load(const std::string& key, Instant deadline);

  // For deciding who is let through. It fails unless a majority of the owners answer, every sibling can be read, and
  // check_bucket() succeeds.
  Async<Document> load_for_certain(const std::string& key, Instant deadline);

  // The two halves of each load, for a batch.
  [[nodiscard]] Get read_of(const std::string& key) const;
  Async<Document> finish_load(const std::string& key, Result<Fetched> fetched, Instant deadline);
  [[nodiscard]] Get certain_read_of(const std::string& key) const;
  Async<Document> finish_certain_load(const std::string& key, Result<Fetched> fetched, Instant deadline);

  Async<Ok> update(const std::string& key, IfUnread if_unread, const Change& change, Instant deadline);

  // Merges `more` into the stored document, and drops no removal from it.
  Async<Ok> merge_in(const std::string& key, const Document& more, Instant deadline);

  // ErrorCode::conflict if the bucket is for anything else, and not_found if it has never been used, as when its name
  // is mistyped. Once it has succeeded it asks no more.
  Async<Ok> check_bucket(Instant deadline);

  // Does to the bucket what the first write would. For setting up: called at every start, it would hide a wrong name.
  Async<Ok> create_bucket(Instant deadline);

  [[nodiscard]] KeyValue& cluster() const { return cluster_; }
  [[nodiscard]] const BucketId& bucket() const { return bucket_; }
  [[nodiscard]] const StoreOptions& options() const { return options_; }

  // For the steps of a call: it takes at most half of the time that is left.
  Async<ClusterTime> now(Instant deadline) const { return cluster_.time(cluster_.halfway_to(deadline)); }

 private:
  struct Version {
    Document document;
    std::string context;  // Empty if there is damage, so that a write stands beside it.
    std::size_t siblings = 0;
    bool has_sound_sibling = false;
    std::optional<Error> damage;
  };

  Async<Version> read(Get request, Instant deadline);
  Result<Version> merged(const std::string& key, Result<Fetched> fetched) const;
  Async<Document> written_back(const std::string& key, Result<Version> version, Instant deadline);
  Async<Ok> change_and_write(const std::string& key, Version version, bool may_be_stale, const Change& change,
                             Instant deadline);
  Async<Ok> forget_old_removals(const std::string& key, Version& version, WallTime now, Instant deadline);
  Async<Ok> write(const std::string& key, const Version& version, Instant deadline);

  KeyValue& cluster_;
  const BucketId bucket_;
  const Format& format_;
  const StoreOptions options_;
  const ChangeRules rules_;
  std::atomic<bool> bucket_checked_ = false;
};

}  // namespace kindred::chat
