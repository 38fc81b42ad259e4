#include "node/service/mapreduce.h"

#include <fmt/format.h>

#include <set>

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
  const bool with_objects = job.map.function == Function::object_values;
  if (auto* keys = std::get_if<std::vector<ObjectKey>>(&job.inputs)) {
    if (with_objects || job.map.function == Function::ejabberd_keys) {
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

Pages<std::string> mapped(Pages<FoundObject> inputs, Format format, Function function) {
  return converted<std::string>(std::move(inputs), [format, function](const FoundObject& input, auto& results) {
    if (function == Function::inputs) results.push_back(encode_input(format, input.key));
    if (function == Function::ejabberd_keys) results.push_back(encode_ejabberd_key(format, input.key.name));
    if (function != Function::object_values) return;
    for (const Sibling& sibling : input.object.siblings) {
      if (!sibling.is_deleted()) results.push_back(encode_bytes(format, sibling.content.value));
    }
  });
}

// One reduce phase. It has no results until it has had all its inputs.
class Reducer {
 public:
  Reducer(Format format, Function function) : format_(format), function_(function) {}

  Status add(const std::vector<std::string>& inputs) {
    for (const std::string& input : inputs) {
      if (function_ == Function::count) {
        count_ += static_cast<std::uint64_t>(number_in(input).value_or(1));
      } else if (distinct_.insert(input).second) {
        bytes_ += input.size() + kBytesPerMember;
      }
    }
    if (bytes_ <= kLargestUnion) return Ok{};
    return Error{ErrorCode::too_large,
                 fmt::format("reduce_set_union may hold up to {} MiB; give the job fewer inputs", kLargestUnion >> 20)};
  }

  std::vector<std::string> finish() {
    if (function_ == Function::count) return {encode_number(format_, static_cast<std::int64_t>(count_))};
    std::vector<std::string> results;
    while (!distinct_.empty()) results.push_back(std::move(distinct_.extract(distinct_.begin()).value()));
    return results;
  }

 private:
  static constexpr std::size_t kLargestUnion = 16 << 20;
  static constexpr std::size_t kBytesPerMember = 64;
  static constexpr std::size_t kLongestNumber = 20;

  // Riak's count takes an integer for an earlier count, and adds it.
  [[nodiscard]] std::optional<std::int64_t> number_in(const std::string& input) const {
    if (input.size() > kLongestNumber) return std::nullopt;
    if (format_ == Format::json) return parse_integer<std::int64_t>(input);
    const Result<Json> term = erlang::read(erlang::kVersion + input);
    return term && term->if_integer() != nullptr ? std::optional(*term->if_integer()) : std::nullopt;
  }

  Format format_;
  Function function_;
  std::uint64_t count_ = 0;
  std::set<std::string> distinct_;
  std::size_t bytes_ = 0;
};

// Gives a page for each page of the map phase, and then one for each reduce phase.
class Pipeline : public std::enable_shared_from_this<Pipeline> {
 public:
  Pipeline(Format format, std::vector<MapReduceJob::Phase> phases, Pages<std::string> map_results)
      : phases_(std::move(phases)), map_results_(std::move(map_results)) {
    for (std::size_t i = 1; i < phases_.size(); ++i) reducers_.emplace_back(format, phases_[i].function);
  }

  void next_page(Callback<Page<PhaseResults>> done) {
    if (current_ > 0) return done(pass_on(reducers_[current_ - 1].finish(), true));
    map_results_([self = shared_from_this(), done = std::move(done)](Result<Page<std::string>> page) {
      done(page ? self->pass_on(std::move(page->items), page->last) : page.error());
    });
  }

 private:
  Result<Page<PhaseResults>> pass_on(std::vector<std::string> results, bool phase_is_over) {
    const MapReduceJob::Phase& phase = phases_[current_];
    if (current_ < reducers_.size()) {
      if (Status added = reducers_[current_].add(results); !added) return added.error();
    }
    if (phase_is_over) ++current_;
    Page<PhaseResults> page{.last = current_ == phases_.size()};
    if (phase.keep && !results.empty()) page.items.push_back({phase.number, std::move(results)});
    return page;
  }

  std::vector<MapReduceJob::Phase> phases_;  // The map phase first.
  Pages<std::string> map_results_;
  std::vector<Reducer> reducers_;  // Each takes the results of the phase with its index.
  std::size_t current_ = 0;
};

}  // namespace

Result<Pages<PhaseResults>> run_job(Service& service, MapReduceJob job) {
  const Format format = job.format;
  std::vector<MapReduceJob::Phase> phases{job.map};
  phases.insert(phases.end(), job.reduces.begin(), job.reduces.end());
  Result<Pages<FoundObject>> inputs = inputs_of(service, std::move(job));
  if (!inputs) return inputs.error();
  service.traffic()->count(Traffic::mapreduce_jobs);
  Pages<std::string> map_results = mapped(*std::move(inputs), format, phases.front().function);
  return Pages<PhaseResults>([pipeline = std::make_shared<Pipeline>(format, std::move(phases), std::move(map_results))](
                                 Callback<Page<PhaseResults>> done) { pipeline->next_page(std::move(done)); });
}

std::string PhaseResults::list(Format format) const {
  if (format == Format::erlang) return erlang::kVersion + erlang::list(results);
  return fmt::format("[{}]", fmt::join(results, ","));
}

}  // namespace kindred
