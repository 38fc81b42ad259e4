#pragma once

#include <atomic>
#include <functional>

#include "client/client.h"  // Not used here: a program that includes a store's header gets Client with it.
#include "client/stored_documents.h"

namespace kindred::client {

struct StoreOptions {
  chat::DocumentLimits limits;

  // A load that finds siblings stores their merge before it returns.
  bool write_back = true;

  // Removal records older than this are dropped, once enough have gathered and every owner can be read.
  Duration keep_removals = std::chrono::days(90);

  // Stamps changes only while no node has told the cluster's time.
  std::function<WallTime()> clock = wall_clock;

  OnDamage on_damage;
};

// What becomes of a change when the document cannot be read.
enum class IfUnread {
  fail,
  send_alone,             // It is made to an empty document, which is stored beside the others.
  fail_without_majority,  // It fails also if fewer than a majority of the owners can be read.
};

class DocumentStore;

// How one kind of document differs from the others in being changed.
struct ChangeRules {
  // Whether a change has the same effect when it is made to a copy that is out of date.
  bool changes_always_hold = false;

  // Stores removals elsewhere before they are dropped from `key`. If it fails, they stay.
  Status (*archive)(DocumentStore& store, const std::string& key, const chat::Document& removals,
                    Instant deadline) = nullptr;
};

// One bucket of chat documents: reads and merges siblings, and writes changes back. Thread-safe. A damaged sibling is
// passed over, reported to StoreOptions::on_damage, and never written over.
class DocumentStore {
 public:
  // Sets the whole document's next state. If it fails, nothing is written. It may be called again with a fresher copy.
  using Change = std::function<Status(chat::Document& document, WallTime now)>;

  // `cluster` must outlive the store.
  DocumentStore(KeyValue& cluster, BucketId bucket, const chat::Format& format, StoreOptions options,
                ChangeRules rules = {});

  // A missing key is an empty document. It fails if no owner answered, or if every sibling is damaged.
  Result<chat::Document> load(const std::string& key, Deadline deadline = {});

  // For deciding who is let through. It fails unless a majority of the owners answer, every sibling can be read, and
  // check_bucket() succeeds.
  Result<chat::Document> load_for_certain(const std::string& key, Deadline deadline = {});

  // The two halves of each load, for a batch.
  [[nodiscard]] Get read_of(const std::string& key) const;
  Result<chat::Document> finish_load(const std::string& key, Result<Fetched> fetched, Deadline deadline = {});
  [[nodiscard]] Get certain_read_of(const std::string& key) const;
  Result<chat::Document> finish_certain_load(const std::string& key, Result<Fetched> fetched, Deadline deadline = {});

  Status update(const std::string& key, IfUnread if_unread, const Change& change, Deadline deadline = {});

  // Merges `more` into the stored document, and drops no removal from it.
  Status merge_in(const std::string& key, const chat::Document& more, Deadline deadline = {});

  // ErrorCode::conflict if the bucket is for anything else, and not_found if it has never been used, as when its name
  // is mistyped. Once it has succeeded it asks no more.
  Status check_bucket(Deadline deadline = {});

  // Does to the bucket what the first write would. For setting up: called at every start, it would hide a wrong name.
  Status create_bucket(Deadline deadline = {});

  [[nodiscard]] KeyValue& cluster() const { return cluster_; }
  [[nodiscard]] ClusterTime now(Deadline deadline = {}) const;

 private:
  struct Version {
    chat::Document document;
    std::string context;  // Empty if there is damage, so that a write stands beside it.
    std::size_t siblings = 0;
    bool has_sound_sibling = false;
    std::optional<Error> damage;
  };

  Result<Version> merged(const std::string& key, Result<Fetched> fetched) const;
  Result<chat::Document> written_back(const std::string& key, Result<Version> version, Deadline deadline);
  Status change_and_write(const std::string& key, Version version, bool may_be_stale, const Change& change,
                          Instant deadline);
  void forget_old_removals(const std::string& key, Version& version, WallTime now, Instant deadline);
  Status write(const std::string& key, const Version& version, Instant deadline);

  KeyValue& cluster_;
  const BucketId bucket_;
  const chat::Format& format_;
  const StoreOptions options_;
  const ChangeRules rules_;
  std::atomic<bool> bucket_checked_ = false;
};

}  // namespace kindred::client
