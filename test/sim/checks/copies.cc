#include "test/sim/checks/copies.h"

#include "node/shard.h"
#include "node/store/reading.h"
#include "proto/codec.h"
#include "test/sim/world/failure.h"

namespace kindred::sim {
namespace {

// The committed objects whose rows start with `name`, after the table's letter.
Result<std::map<ObjectKey, Object>> read_objects(Machine& machine, const std::string& name) {
  std::map<ObjectKey, Object> copies;
  for (std::size_t shard = 0; shard < machine.node().store_count(); ++shard) {
    const auto cursors = machine.node().shard(shard).store()->database().cursors();
    if (!cursors) return cursors.error();
    Cursor cursor = (*cursors)();
    for (const Table table : {Table::live, Table::dead}) {
      const std::string prefix = RowName(table).tail(name);
      for (cursor.seek(prefix); cursor.within(prefix); cursor.next()) {
        const Result<ObjectValue> value = codec::decode<ObjectValue>(cursor.value());
        Result<Object> object = value ? codec::decode<Object>(whole_object(cursor, *value)) : value.error();
        if (!object) return object.error();
        for (Sibling& sibling : object->siblings) {
          // A lost value that has since expired is no loss.
          if (sibling.is_lost() && sibling.is_tombstone(value->header.filed_at))
            sibling.kind = Sibling::Kind::tombstone;
        }
        copies.emplace(RowParts(cursor.row().substr(1)).key(), std::move(*object));
      }
    }
    if (const Status read = cursor.status(); !read) return read.error();
    if (!cursor.rows_with_bad_entries().empty()) return Error{ErrorCode::damaged, "it has yet to find a bad value"};
  }
  return copies;
}

}  // namespace

Result<std::map<ObjectKey, Object>> copies_on(Machine& machine) { return read_objects(machine, ""); }

Result<Object> merged_copies(const std::vector<Machine*>& machines, const ObjectKey& key) {
  Object merged;
  for (Machine* machine : machines) {
    auto copies = read_objects(*machine, RowName(Table::live).key(key).substr(1));
    if (!copies)
      return Error{ErrorCode::damaged, machine->name() + " cannot read its store: " + copies.error().message};
    merged.merge(std::move((*copies)[key]));
  }
  return merged;
}

Object copy_on(Machine& machine, const ObjectKey& key) {
  Result<Object> copy = merged_copies({&machine}, key);
  if (!copy) throw Failure(copy.error().message);
  return std::move(*copy);
}

}  // namespace kindred::sim
