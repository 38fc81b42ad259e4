#include "node/service/index_query.h"

#include "base/ascii.h"
#include "node/service/service.h"
#include "node/service/validation.h"
#include "proto/context.h"

namespace kindred {
namespace {

Status set_bounds(ScanRequest& scan, IndexQuery& query, const Limits& limits) {
  query.index = lower_case(query.index);
  if (query.index == "$bucket") return Ok{};
  if (!query.is_range && !query.first) return Error{ErrorCode::invalid, "Invalid equality query undefined"};
  if (query.is_range && !(query.first && query.last)) {
    return Error{ErrorCode::invalid, "Invalid range query: it needs both range_min and range_max"};
  }
  if (query.index != "$key") {
    if (Status length = check_name("An index name", query.index, limits); !length) return length;
    Result<std::string> name = stored_index_name(query.index);
    if (!name) return name.error();
    scan.index = *std::move(name);
  }
  Result<std::string> last = stored_term(scan.index, query.is_range ? *query.last : *query.first, limits);
  if (!last) return last.error();
  Result<std::string> first = stored_term(scan.index, *std::move(query.first), limits);
  if (!first) return first.error();
  scan.first = *std::move(first);
  scan.last = *std::move(last);
  return Ok{};
}

}  // namespace

Result<IndexResults> query_index(Service& service, IndexQuery query) {
  const Result<BucketRules> rules = service.rules_for(query.bucket);
  if (!rules) return rules.error();
  if (query.max_results == 0U) return Error{ErrorCode::invalid, "max_results must be at least 1"};
  RowSelection selection{
      .scan = {.bucket = query.bucket, .backwards = query.backwards, .with_objects = query.with_objects},
      .keep_siblings = rules->keeps_siblings,
      .limit = query.max_results,
      .timeout = query.timeout};
  ScanRequest& scan = selection.scan;
  if (Status bounds = set_bounds(scan, query, service.shard().options.limits); !bounds) return bounds.error();
  if (query.term_regex) {
    if (is_integer_index(scan.index)) return Error{ErrorCode::invalid, "term_regex cannot be used on an integer index"};
    selection.filter.emplace(*std::move(query.term_regex), scan.index.empty());
  }
  if (!query.continuation.empty()) {
    Result<Continuation> place = decode_continuation(scan.bucket, scan.index, query.continuation);
    if (!place) return place.error();
    scan.after = ScanPosition{std::move(place->term), std::move(place->key)};
  }
  service.traffic()->count(Traffic::index_queries);
  const bool with_terms = query.return_terms && query.is_range && !scan.index.empty();
  return IndexResults{select_rows(service, std::move(selection)), with_terms};
}

}  // namespace kindred
