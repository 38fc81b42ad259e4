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
  const auto add = [&](std::string_view rest, std::string_view row) {
    const Result<ObjectValue> value = codec::decode<ObjectValue>(row);
    Result<Object> object = value ? codec::decode<Object>(value->object) : value.error();
    return object && copies.emplace(RowParts(name + std::string(rest)).key(), std::move(*object)).second;
  };
  for (std::size_t shard = 0; shard < machine.node().shard_count(); ++shard) {
    Database& database = machine.node().shard(shard).store().database();
    for (const Table table : {Table::live, Table::dead}) {
      if (const Status read = database.read_table(RowName(table).tail(name), add); !read) return read.error();
    }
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
