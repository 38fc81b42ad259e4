#include "node/service/index_query.h"

#include <re2/re2.h>

#include "base/ascii.h"
#include "base/text.h"
#include "node/service/service.h"
#include "node/service/validation.h"
#include "proto/context.h"

namespace kindred {
namespace {

constexpr std::size_t kLongestRegex = 4096;
// Matching may take this many steps for each byte of a term.
constexpr int kLargestRegexProgram = 5000;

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

Status set_filter(RowSelection& selection, const std::string& pattern) {
  if (is_integer_index(selection.scan.index)) {
    return Error{ErrorCode::invalid, "term_regex cannot be used on an integer index"};
  }
  if (pattern.size() > kLongestRegex) {
    return Error{ErrorCode::invalid, fmt::format("term_regex may be up to {} bytes long", kLongestRegex)};
  }
  RE2::Options options(RE2::Latin1);  // Terms are bytes.
  options.set_log_errors(false);
  options.set_max_mem(kMiB);
  const auto regex = std::make_shared<const RE2>(pattern, options);
  if (!regex->ok()) {
    return Error{ErrorCode::invalid, fmt::format("term_regex {} is not an RE2 expression, which is PCRE without "
                                                 "back-references and look-around: {}",
                                                 quote(pattern), printable(regex->error()))};
  }
  if (regex->ProgramSize() > kLargestRegexProgram) {
    return Error{ErrorCode::invalid, "term_regex " + quote(pattern) + " is too complex; use smaller repeat counts"};
  }
  selection.filter = [regex, of_keys = selection.scan.index.empty()](const ScanPosition& position) {
    return RE2::PartialMatch(of_keys ? position.key : position.term, *regex);
  };
  return Ok{};
}

}  // namespace

Result<IndexResults> query_index(Service& service, IndexQuery query) {
  const Result<BucketRules> rules = service.rules_for(query.bucket);
  if (!rules) return rules.error();
  if (query.max_results == 0U) return Error{ErrorCode::invalid, "max_results must be at least 1"};
  RowSelection selection{.scan = {.bucket = query.bucket, .with_objects = query.with_objects},
                         .keep_siblings = rules->keeps_siblings,
                         .limit = query.max_results,
                         .timeout = query.timeout};
  ScanRequest& scan = selection.scan;
  if (Status bounds = set_bounds(scan, query, service.shard().options.limits); !bounds) return bounds.error();
  if (query.term_regex) {
    if (Status filter = set_filter(selection, *query.term_regex); !filter) return filter.error();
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
