#pragma once

#include <map>
#include <memory>

#include "node/db/generations.h"
#include "node/runtime/coroutine.h"
#include "node/runtime/durability.h"
#include "node/store/store_state.h"
#include "node/store/summaries.h"
#include "node/view/shard_context.h"
#include "node/view/view.h"
#include "ring/arc_set.h"

namespace kindred {

class Database;

// One key as a store holds it.
struct StoredCopy {
  ObjectHeader header;
  bool live = false;        // Which table it is in.
  std::string_view object;  // Encoded, as peers are sent it. It lasts until the store is next used.
};

// A key's copy, loaded in order to be changed in the same task.
struct OpenCopy {
  std::optional<ObjectHeader> header;  // Empty if the store has no copy.
  bool live = false;
  std::size_t stored_bytes = 0;
  std::vector<std::string> index_rows;
  Object object;
};

// A shard's objects, with the versions, summaries, index entries and expiry times that are committed with them.
class Store {
 public:
  // A store that is damaged, or was another node's, is set aside for an empty one.
  static Result<std::unique_ptr<Store>> open(Host& host, ShardContext& shard);

  Result<std::optional<StoredCopy>> load(const ObjectKey& key);
  Result<OpenCopy> open_copy(const ObjectKey& key);

  // Stores `copy.object`, or forgets the key if it has no siblings. `copy` must come from open_copy() in this task.
  // The second form is given the object as it is already encoded.
  void save(const ObjectKey& key, const OpenCopy& copy);
  void save(const ObjectKey& key, const OpenCopy& copy, std::string_view encoded);

  // Saves the copy unchanged, in the tables and group where it now belongs.
  Status reindex(const ObjectKey& key);

  [[nodiscard]] Group group_of(const BucketId& bucket);
  [[nodiscard]] const Summaries& summaries() const { return summaries_; }

  [[nodiscard]] const StoreState& state() const { return state_; }
  void change_state(const std::function<void(StoreState&)>& change);

  // A small value that a layer above keeps with this store's data. It is committed like any change.
  [[nodiscard]] std::optional<std::string> note(std::string_view name);
  void set_note(std::string_view name, std::string value);

  // Why new data should be refused now, if it should: a full or failing disk, or a long queue for it.
  [[nodiscard]] Status has_room() const;

  // Waits for all changes made so far, even if the caller made none.
  void when_durable(Durability durability, Callback<Ok> done);

  [[nodiscard]] std::uint64_t free_disk_bytes() const;

  // One of LevelDB's own figures, such as "leveldb.stats". Empty if there is none.
  [[nodiscard]] std::string engine_property(const std::string& name) const;

  // For the other files of this folder. It is another one after the store has been set aside, so keep no reference
  // across tasks.
  Database& database() { return *database_; }

  // Told when the store may have lost writes that it showed earlier.
  void on_rewound(Task listener) { rewound_listeners_.push_back(std::move(listener)); }

  // Rises just before those listeners are told. Work that spans tasks checks that it has not.
  [[nodiscard]] std::uint64_t rewinds() const { return rewinds_; }

  // From now on every load fails.
  void halt(Error why) { halted_ = std::move(why); }
  [[nodiscard]] const std::optional<Error>& halted() const { return halted_; }

  // Damage that is being lived with, because no other member could refill the store.
  [[nodiscard]] const std::optional<Error>& damage() const { return damage_; }

 private:
  Store(Host& host, ShardContext& shard);

  Status open_database();
  Status read_state();
  Status start_afresh(const std::string& why);
  void handle_damage(const Error& error);
  void replace_if_damaged();
  void handle_rewind();
  void unfile(const ObjectKey& key, Arc arc, const OpenCopy& copy, bool forget, bool live);

  Host& host_;
  ShardContext& shard_;
  Generations generations_;
  std::shared_ptr<Database> database_;
  StoreState state_;
  Summaries summaries_;
  std::map<BucketId, Group> groups_;  // A cache.
  std::vector<Task> rewound_listeners_;
  std::uint64_t rewinds_ = 0;
  std::optional<Error> halted_;
  std::optional<Error> damage_;
};

// The arcs that this shard holds, if its node owns them.
[[nodiscard]] std::vector<Arc> arcs_of(const ShardContext& shard);

}  // namespace kindred
