#include "node/service/mapreduce_job.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "node/view/options.h"
#include "proto/erlang_term.h"

namespace kindred {
namespace {

using Function = MapReduceJob::Function;
using Inputs = decltype(MapReduceJob::inputs);

constexpr std::size_t kLargestJob = kMiB;
constexpr std::size_t kMostPhases = 8;

struct BuiltIn {
  std::string_view phase;
  std::string_view name;
  Function function;
};

constexpr BuiltIn kBuiltIns[] = {
    {"map", "riak_kv_mapreduce:map_object_value", Function::object_values},
    {"reduce", "riak_kv_mapreduce:reduce_count_inputs", Function::count},
    {"reduce", "riak_kv_mapreduce:reduce_set_union", Function::set_union},
    {"map", "ejabberd_riak:map_key", Function::ejabberd_keys},
};

Error malformed(std::string_view what) {
  return {ErrorCode::invalid, fmt::format("malformed MapReduce job: {}", what)};
}

Error unsupported(std::string_view what) {
  std::string message = fmt::format("Kindred does not support {} in MapReduce; a query may have these phases:", what);
  for (const BuiltIn& built_in : kBuiltIns) message += fmt::format(" {} {};", built_in.phase, built_in.name);
  message.pop_back();
  return {ErrorCode::unsupported, message};
}

// Null if there is no such item.
Json item(const Json& array, std::size_t index) {
  return array.if_array() != nullptr && index < array.if_array()->size() ? (*array.if_array())[index] : Json();
}

// The next three turn a job that came as an Erlang term into its JSON form.
Json json_inputs(const Json& inputs) {
  if (item(inputs, 0) == "index" && item(inputs, 3)) {
    return Json::Object{{"bucket", item(inputs, 1)},
                        {"index", item(inputs, 2)},
                        {item(inputs, 4) ? "start" : "key", item(inputs, 3)},
                        {"end", item(inputs, 4)}};
  }
  if (item(inputs, 0).if_array() == nullptr) return inputs;
  Json::Array keys;  // From {Bucket, Key} or {{Bucket, Key}, KeyData}.
  for (const Json& key : inputs.items()) keys.push_back(item(key, 0).if_array() != nullptr ? item(key, 0) : key);
  return keys;
}

Json json_phase(const Json& phase) {
  const Json function = item(phase, 1);
  Json::Object step;
  if (item(function, 0) == "modfun") step = {{"module", item(function, 1)}, {"function", item(function, 2)}};
  step.emplace_back("keep", item(phase, 3) == "true");
  return Json::Object{{item(phase, 0).text(), std::move(step)}};
}

Json json_job(const Json& term) {
  Json::Object job;
  for (const Json& option : term.items()) {
    const std::string name = item(option, 0).text();
    Json value = item(option, 1);
    if (name == "inputs") value = json_inputs(value);
    if (name == "query" && value.if_array() != nullptr) {
      Json::Array phases;
      for (const Json& phase : value.items()) phases.push_back(json_phase(phase));
      value = std::move(phases);
    }
    job.emplace_back(name, std::move(value));
  }
  return job;
}

std::optional<BucketId> bucket_in(const Json& value) {
  if (value.if_string() != nullptr) return BucketId{.name = value.text()};
  if (item(value, 0).if_string() == nullptr || item(value, 1).if_string() == nullptr || item(value, 2)) return {};
  return BucketId{item(value, 0).text(), item(value, 1).text()};
}

std::optional<std::string> term_in(const Json& value) {
  if (value.if_integer() != nullptr) return std::to_string(*value.if_integer());
  return value.if_string() != nullptr ? std::optional(value.text()) : std::nullopt;
}

Result<Inputs> keys_in(const Json::Array& listed) {
  std::vector<ObjectKey> keys;
  for (const Json& entry : listed) {
    std::optional<BucketId> bucket = bucket_in(item(entry, 0));
    if (!bucket || item(entry, 1).if_string() == nullptr) return malformed("each input must be [BUCKET, KEY]");
    if (item(entry, 3).if_string() != nullptr) bucket->type = item(entry, 3).text();
    keys.push_back({*std::move(bucket), item(entry, 1).text()});
  }
  return Inputs(std::move(keys));
}

Result<Inputs> inputs_in(const Json& inputs) {
  if (auto bucket = bucket_in(inputs)) return Inputs(IndexQuery{.bucket = *std::move(bucket), .index = "$bucket"});
  if (inputs.if_array() != nullptr) return keys_in(*inputs.if_array());
  if (inputs["module"] || inputs["query"]) return unsupported("inputs from a search or a function");
  if (!inputs["key_filters"].items().empty()) return unsupported("key filters");
  std::optional<BucketId> bucket = bucket_in(inputs["bucket"]);
  if (!bucket) return malformed("inputs must be a bucket, an index query or a list of keys");
  return Inputs(IndexQuery{.bucket = *std::move(bucket),
                           .index = inputs["index"] ? inputs["index"].text() : "$bucket",
                           .is_range = !inputs["key"],
                           .first = term_in(inputs["key"] ? inputs["key"] : inputs["start"]),
                           .last = term_in(inputs["end"])});
}

Result<Function> function_in(const std::string& kind, const Json& step) {
  if (kind == "link") return unsupported("link phases");
  if (!step["module"] || step["language"] == "javascript") return unsupported("JavaScript or user-supplied Erlang");
  const std::string name = step["module"].text() + ':' + step["function"].text();
  for (const BuiltIn& built_in : kBuiltIns) {
    if (built_in.phase == kind && built_in.name == name) return built_in.function;
  }
  return unsupported(fmt::format("the {} function {}", printable(kind), quote(name)));
}

// As in Riak, the last phase is kept unless it says otherwise, and in any case if no other is.
Status add_phases(const Json& query, MapReduceJob& job) {
  const Json::Array* phases = query.if_array();
  if (phases == nullptr) return malformed("query must be a list of phases");
  if (phases->size() > kMostPhases) return unsupported(fmt::format("more than {} phases", kMostPhases));
  for (std::uint32_t number = 0; number < phases->size(); ++number) {
    const Json::Object* phase = (*phases)[number].if_object();
    if (phase == nullptr || phase->size() != 1) {
      return malformed(R"(a phase must be {"map":{...}} or {"reduce":{...}})");
    }
    const auto& [kind, step] = phase->front();
    const Result<Function> function = function_in(kind, step);
    if (!function) return function.error();
    if (kind == "map" && number > 0) return unsupported("a map phase after another phase");
    if (step["keep"] && step["keep"].if_bool() == nullptr) return malformed("keep must be true or false");
    const bool keep = step["keep"] ? step["keep"].is_true() : number + 1 == phases->size();
    (kind == "map" ? job.map : job.reduces.emplace_back()) = {*function, number, keep};
  }
  if (job.kept_phases() == 0) (job.reduces.empty() ? job.map : job.reduces.back()).keep = true;
  return Ok{};
}

}  // namespace

Result<MapReduceJob> parse_job(std::string_view content_type, std::string_view request) {
  const bool is_term = content_type == "application/x-erlang-binary";
  if (!is_term && content_type != "application/json") {
    return malformed("it must be application/json or application/x-erlang-binary, not " + quote(content_type));
  }
  if (request.size() > kLargestJob) {
    return Error{ErrorCode::too_large, fmt::format("a MapReduce job may be up to {} bytes long", kLargestJob)};
  }
  Result<Json> parsed = is_term ? erlang::read(request) : Json::parse(request);
  if (!parsed) return parsed.error();
  const Json job = is_term ? json_job(*parsed) : *std::move(parsed);
  MapReduceJob result{
      .format = is_term ? MapReduceJob::Format::erlang : MapReduceJob::Format::json,
      .timeout = std::chrono::milliseconds(std::min<std::uint64_t>(job["timeout"].count(), UINT32_MAX))};
  if (Status added = add_phases(job["query"], result); !added) return added.error();
  Result<Inputs> inputs = inputs_in(job["inputs"]);
  if (!inputs) return inputs.error();
  result.inputs = *std::move(inputs);
  return result;
}

std::size_t MapReduceJob::kept_phases() const {
  return static_cast<std::size_t>(std::ranges::count(reduces, true, &Phase::keep)) + (map.keep ? 1 : 0);
}

}  // namespace kindred
