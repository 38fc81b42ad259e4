#pragma once

#include "node/service/rows.h"
#include "proto/content_json.h"

// Objects as the JSON routes show them.
namespace kindred::http {

// The members "vclock", unless the key is unknown, and "siblings", if it is found.
void write_object(JsonWriter& out, const ShownObject& object);

// Its key, and its term and object if it has them.
[[nodiscard]] std::string row_json(const Row& row);

}  // namespace kindred::http
