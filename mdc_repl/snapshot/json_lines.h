#pragma once

#include <string>

#include "mdc_repl/snapshot/entry.h"

// An object as one line of JSON, as docs/backup.md describes it.
namespace kindred::snapshot {

// Without the line break. With `unzip`, values that are JSON, gzipped or not, appear as such. Their bytes are then
// lost, so dots and clocks are left out: two different values must never share a dot.
[[nodiscard]] std::string to_line(const ObjectKey& key, const Object& object, bool unzip);

struct Line {
  ObjectKey key;
  Object object;
  bool has_clock = false;  // If not, its dots are kNoActor's.
};

// `defaults` gives the type and bucket to a line that names none.
Result<Line> parse_line(std::string text, const Scope& defaults);

}  // namespace kindred::snapshot
