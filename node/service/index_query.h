#pragma once

#include <optional>
#include <string>

#include "node/service/rows.h"

namespace kindred {

struct IndexQuery {
  BucketId bucket;
  std::string index;  // As the client spelled it; or $key, or $bucket, which ignores its terms.
  bool is_range = false;
  std::optional<std::string> first;  // The term itself, unless it is a range.
  std::optional<std::string> last;
  std::optional<std::string> term_regex;
  std::optional<std::uint32_t> max_results;
  std::string continuation;
  bool return_terms = false;
  bool with_objects = false;
  bool backwards = false;
  Duration timeout{0};  // Zero for none.
};

struct IndexResults {
  Pages<Row> rows;          // By term, then key.
  bool with_terms = false;  // They were asked for, and this kind of query has them.
};

Result<IndexResults> query_index(Service& service, IndexQuery query);

}  // namespace kindred
