#pragma once

#include <string_view>
#include <variant>
#include <vector>

#include "node/service/index_query.h"

namespace kindred {

// The few jobs that chat servers send. Each is one built-in function, or none, over some keys.
struct MapReduceJob {
  enum class Format { json, erlang };
  enum class Function {
    inputs,         // An empty query: each bucket and key.
    object_values,  // riak_kv_mapreduce:map_object_value
    count,          // riak_kv_mapreduce:reduce_count_inputs
    ejabberd_keys,  // ejabberd_riak:map_key
  };

  Format format = Format::json;  // Of the request, and so of the results.
  Function function = Function::inputs;
  std::variant<IndexQuery, std::vector<ObjectKey>> inputs;
  Duration timeout{0};  // Zero for none.
};

// Anything beyond that is ErrorCode::unsupported. Pure.
Result<MapReduceJob> parse_job(std::string_view content_type, std::string_view request);

}  // namespace kindred
