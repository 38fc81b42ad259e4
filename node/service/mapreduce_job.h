#pragma once

#include <string_view>
#include <variant>
#include <vector>

#include "node/service/index_query.h"

namespace kindred {

// Built-in functions over some keys: at most one map phase, and then any reduce phases.
struct MapReduceJob {
  enum class Format { json, erlang };
  enum class Function {
    inputs,         // No map phase: each bucket and key.
    object_values,  // riak_kv_mapreduce:map_object_value
    ejabberd_keys,  // ejabberd_riak:map_key
    count,          // riak_kv_mapreduce:reduce_count_inputs
    set_union,      // riak_kv_mapreduce:reduce_set_union
  };
  struct Phase {
    Function function = Function::inputs;
    std::uint32_t number = 0;  // Its place in the query.
    bool keep = false;         // Whether the client gets its results.
  };

  [[nodiscard]] std::size_t kept_phases() const;

  Format format = Format::json;  // Of the request, and so of the results.
  Phase map;
  std::vector<Phase> reduces;
  std::variant<IndexQuery, std::vector<ObjectKey>> inputs;
  Duration timeout{0};  // Zero for none.
};

// Anything beyond that is ErrorCode::unsupported. Pure.
Result<MapReduceJob> parse_job(std::string_view content_type, std::string_view request);

}  // namespace kindred
