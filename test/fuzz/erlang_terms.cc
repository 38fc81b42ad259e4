// Erlang's external term format, Riak's vclocks, and the MapReduce jobs that come in it or in JSON.
#include "node/service/mapreduce_job.h"
#include "proto/erlang_term.h"
#include "test/fuzz/target.h"
#include "tools/riak_import/vclock.h"

namespace kindred::fuzz {
namespace {

std::string term_of(const Json& value) {
  if (value.if_integer() != nullptr) return erlang::integer(*value.if_integer());
  if (value.if_string() != nullptr) return erlang::binary(*value.if_string());
  std::vector<std::string> items;
  for (const Json& item : *value.if_array()) items.push_back(term_of(item));
  return erlang::list(items);
}

void test_erlang_terms(std::string_view input) {
  if (const Result<Json> value = erlang::read(input)) {
    const Result<Json> again = erlang::read(erlang::kVersion + term_of(*value));
    require(again && *again == *value, "a term is read as it was written");
  }
  std::ignore = parse_job("application/x-erlang-binary", input);
  std::ignore = parse_job("application/json", input);
  std::ignore = riak_import::fingerprint_of_vclock(input);
}

Seeds erlang_term_seeds() {
  const auto term = [](std::string_view json) { return erlang::kVersion + term_of(*Json::parse(json)); };
  return {term(R"([["inputs",["index","b","age_int",-5,5000000000]],["timeout",70000],
                   ["query",[["map",["modfun","riak_kv_mapreduce","map_object_value"],"none","true"]]]])"),
          term(R"([["inputs",[["b","k"],[["t","b"],"k"]]],["query",[]]])"),
          term(R"(["encode_raw",[["a",[1,63867219200]],["b",[2,63867219201]]]])"),
          erlang::kVersion + erlang::pair("w\2ok", erlang::integer(INT64_MIN)),
          R"({"inputs":{"bucket":["t","b"],"index":"a_bin","start":"a","end":"z"},"timeout":5,
              "query":[{"map":{"module":"ejabberd_riak","function":"map_key","keep":true}},
                       {"reduce":{"module":"riak_kv_mapreduce","function":"reduce_count_inputs"}}]})"};
}

}  // namespace

const Target kErlangTerms{"erlang_terms", erlang_term_seeds, test_erlang_terms};

}  // namespace kindred::fuzz
