#pragma once

#include <atomic>
#include <functional>

#include "client/client.h"
#include "crdt/chat/envelope.h"

namespace kindred::client {

struct StoreOptions {
  chat::DocumentLimits limits;

  // A load that finds siblings stores their merge before it returns.
  bool write_back = true;

  // Removal records older than this are dropped, once enough have gathered and every owner can be read.
  Duration keep_removals = std::chrono::days(90);

  std::function<WallTime()> clock = wall_clock;
};

// What becomes of a change when the document cannot be read.
enum class IfUnread {
  fail,
  send_alone,  // It is made to an empty document, which is stored beside the others.
};

// One bucket of chat documents: reads and merges siblings, and writes changes back. Thread-safe. A document that is
// damaged is an error that names its key, and is never written over.
class DocumentStore {
 public:
  // Sets the whole document's next state. If it fails, nothing is written.
  using Change = std::function<Status(chat::Document& document, WallTime now)>;

  // The client must outlive the store. `copies` is the n_val for a bucket that is still empty at the first write.
  DocumentStore(Client& client, BucketId bucket, const chat::Format& format, std::uint32_t copies,
                StoreOptions options);

  // A missing key is an empty document. A read that no owner answered is ErrorCode::unavailable.
  Result<chat::Document> load(const std::string& key, Deadline deadline = {});

  // The two halves of load(), for a batch.
  [[nodiscard]] Get read_of(const std::string& key) const;
  Result<chat::Document> finish_load(const std::string& key, Result<Fetched> fetched, Deadline deadline = {});

  Status update(const std::string& key, IfUnread if_unread, const Change& change, Deadline deadline = {});

  // A mistyped bucket reads as one in which every document is empty, so call this at start-up. ErrorCode::conflict if
  // the bucket is for another kind of document, and not_found if it has never been used.
  Status check_bucket(Deadline deadline = {});

  [[nodiscard]] Client& client() const { return client_; }
  [[nodiscard]] WallTime now() const { return options_.clock(); }

 private:
  struct Version {
    chat::Document document;
    std::string context;
    std::size_t siblings = 0;
  };

  Result<Version> merged(const std::string& key, Result<Fetched> fetched) const;
  void forget_old_removals(const std::string& key, Version& version, Instant deadline);
  Status write(const std::string& key, const Version& version, Instant deadline);
  Status prepare_bucket(Instant deadline);
  Result<bool> names_our_kind(const BucketProperties& properties) const;
  Result<bool> is_empty(Instant deadline);

  Client& client_;
  const BucketId bucket_;
  const chat::Format& format_;
  const std::uint32_t copies_;
  const StoreOptions options_;
  std::atomic<bool> prepared_ = false;
};

// The merge of the siblings that are not tombstones. The error names the key.
Result<chat::Document> merge_fetched(const chat::Format& format, const ObjectKey& key, const Fetched& fetched,
                                     const chat::DocumentLimits& limits);

// A write of the document that keeps siblings and may be repeated.
Result<Store> store_of(const chat::Format& format, ObjectKey key, const chat::Document& document, std::string context,
                       const chat::DocumentLimits& limits);

// Fails unless an owner of the key is behind the answer.
Result<Fetched> from_an_owner(const ObjectKey& key, Result<Fetched> fetched);

}  // namespace kindred::client
