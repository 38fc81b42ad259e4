#include "node/service/mapreduce.h"

#include <fmt/format.h>

#include "base/ascii.h"
#include "node/service/deadline.h"
#include "node/service/found_objects.h"
#include "node/service/service.h"
#include "proto/erlang_term.h"

namespace kindred {
namespace {

using Format = MapReduceJob::Format;
using Function = MapReduceJob::Function;

std::string encode_bytes(Format format, std::string_view bytes) {
  return format == Format::erlang ? erlang::binary(bytes) : Json(bytes).dump();
}

std::string encode_number(Format format, std::int64_t number) {
  return format == Format::erlang ? erlang::integer(number) : std::to_string(number);
}

std::string encode_input(Format format, const ObjectKey& key) {
  if (format == Format::json) return Json(Json::Array{key.bucket.name, key.name}).dump();
  std::string bucket = erlang::binary(key.bucket.name);
  if (key.bucket.type != kDefaultType) bucket = erlang::pair(erlang::binary(key.bucket.type), bucket);
  return erlang::pair(bucket, erlang::binary(key.name));
}

// ejabberd stores the binary X as b_X, the integer N as i_N, and anything else as a whole term. A key that it did
// not write is given as it is.
std::string encode_ejabberd_key(Format format, std::string_view key) {
  if (key.starts_with("b_")) return encode_bytes(format, key.substr(2));
  if (key.starts_with("i_")) {
    if (const auto number = parse_integer<std::int64_t>(key.substr(2))) return encode_number(format, *number);
  }
  if (format == Format::erlang && key.starts_with(erlang::kVersion)) return std::string(key.substr(1));
  const Result<Json> term = erlang::read(key);
  return term ? term->dump() : encode_bytes(format, key);
}

Result<Pages<FoundObject>> inputs_of(Service& service, MapReduceJob job) {
  const bool with_objects = job.function == Function::object_values;
  if (auto* keys = std::get_if<std::vector<ObjectKey>>(&job.inputs)) {
    if (with_objects || job.function == Function::ejabberd_keys) {
      return find_objects(service, std::move(*keys), Deadline(service.shard().loop, job.timeout));
    }
    Page<FoundObject> all;
    for (ObjectKey& key : *keys) all.items.push_back({std::move(key)});
    return Pages<FoundObject>([all = std::move(all)](const Callback<Page<FoundObject>>& done) { done(all); });
  }
  auto& query = std::get<IndexQuery>(job.inputs);
  query.with_objects = with_objects;
  query.timeout = job.timeout;
  const Result<IndexResults> results = query_index(service, query);
  if (!results) return results.error();
  return converted<FoundObject>(results->rows, [bucket = query.bucket](Row row, auto& found) {
    found.push_back({{bucket, std::move(row.key)}, std::move(row.object)});
  });
}

// Every page but the last is empty.
Pages<std::string> counted(Pages<FoundObject> inputs, Format format) {
  return [inputs = std::move(inputs), format,
          count = std::make_shared<std::int64_t>(0)](Callback<Page<std::string>> done) {
    inputs([format, count, done = std::move(done)](Result<Page<FoundObject>> page) {
      if (!page) return done(page.error());
      *count += std::ssize(page->items);
      Page<std::string> results{.last = page->last};
      if (page->last) results.items.push_back(encode_number(format, *count));
      done(std::move(results));
    });
  };
}

}  // namespace

Result<Pages<std::string>> run_job(Service& service, MapReduceJob job) {
  const Format format = job.format;
  const Function function = job.function;
  Result<Pages<FoundObject>> inputs = inputs_of(service, std::move(job));
  if (!inputs) return inputs.error();
  service.traffic()->count(Traffic::mapreduce_jobs);
  if (function == Function::count) return counted(*std::move(inputs), format);
  return converted<std::string>(*std::move(inputs), [format, function](const FoundObject& input, auto& results) {
    if (function == Function::inputs) results.push_back(encode_input(format, input.key));
    if (function == Function::ejabberd_keys) results.push_back(encode_ejabberd_key(format, input.key.name));
    if (function != Function::object_values) return;
    for (const Sibling& sibling : input.object.siblings) {
      if (!sibling.is_deleted()) results.push_back(encode_bytes(format, sibling.content.value));
    }
  });
}

std::string result_list(Format format, std::span<const std::string> results) {
  if (format == Format::erlang) return erlang::kVersion + erlang::list(results);
  return fmt::format("[{}]", fmt::join(results, ","));
}

}  // namespace kindred
