#pragma once

#include <vector>

#include "node/db/options.h"
#include "node/store/put_row.h"
#include "node/store/rows.h"

// Which rows an object has. Pure.
namespace kindred {

[[nodiscard]] std::string state_row();
[[nodiscard]] std::string object_row(const ObjectKey& key, bool live);
[[nodiscard]] std::string version_row(const ObjectKey& key, Arc arc);

[[nodiscard]] ObjectHeader header_of(const ObjectKey& key, const Object& object, Group group, WallTime now);

// The value of an object's own row. One that is small is there whole, which saves a read.
[[nodiscard]] std::string row_value(const ObjectHeader& header, const Object& object, std::string_view encoded,
                                    std::optional<LogPlace> place, std::uint64_t sequence);

// What is left of an outline when its entry cannot be read.
void lose_values(Object& outline);

// Puts the object's own row, whose value is `value`, its version and its secondary rows. An outline is enough.
void put_rows(const ObjectKey& key, Arc arc, const ObjectHeader& header, const Object& object, std::string value,
              const PutRow& put);

// The names of those that lead to it from an index term, from its expiry time and from the list of lost values.
[[nodiscard]] std::vector<std::string> secondary_rows(const ObjectKey& key, const ObjectHeader& header,
                                                      const Object& object);

}  // namespace kindred
