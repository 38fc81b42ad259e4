// The JSON bodies of batch requests.
#include "api/http/batch_json.h"
#include "test/fuzz/target.h"

namespace kindred::fuzz {
namespace {

template <typename Item>
void check_batch(const http::BatchBody<Item>& body) {
  const auto* bad = std::get_if<http::BadInput>(&body);
  require(bad == nullptr || !bad->error.message.empty(), "a refusal says why");
  require(bad != nullptr || std::get<0>(body).size() <= kMostKeysInBatch, "a batch is within its limit");
}

void test_batches(std::string_view input) {
  check_batch(http::parse_puts(std::string(input)));
  check_batch(http::parse_deletes(std::string(input)));
  check_batch(http::parse_gets(std::string(input)));
  require(Json::parse(http::write_results_json({{std::string(input)}})).ok(), "any key can be named in a result");
}

Seeds batch_seeds() {
  return {R"({"keys":["a",{"base64":"/w=="}]})", R"({"items":[{"key":"a","vclock":"AAAA","if_not_modified":true}]})",
          R"({"items":[{"key":"a","json":[1],"ttl":5,"if_none_match":true,"indexes":[{"name":"a_int","term":"1"}]}]})"};
}

}  // namespace

const Target kBatches{"batches", batch_seeds, test_batches};

}  // namespace kindred::fuzz
