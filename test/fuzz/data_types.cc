// The stored bytes of Riak's data types, which a client can forge, and their operations in JSON.
#include "api/http/datatype_json.h"
#include "crdt/datatypes/encoding.h"
#include "test/fuzz/target.h"

namespace kindred::fuzz {
namespace {

using datatypes::Kind;

struct SampleOperation {
  Kind kind;
  std::string_view json;
};

constexpr SampleOperation kOperations[] = {
    {Kind::counter, R"({"increment":5})"},
    {Kind::set, R"({"add_all":["a","b"],"remove":"b"})"},
    {Kind::gset, R"({"add":"a"})"},
    {Kind::hll, R"({"add_all":["a","b"]})"},
    {Kind::map, R"({"update":{"n_counter":-1,"r_register":"x","f_flag":"enable",)"
                R"("m_map":{"update":{"s_set":{"add":"a"}}}}})"}};

// Empty if the operation is refused.
std::optional<datatypes::Value> applied(datatypes::Value value, std::string_view json) {
  const Result<Json> parsed = Json::parse(json);
  if (!parsed) return std::nullopt;
  const auto edits = http::edits_in(*parsed, value.kind);
  const ActorId actor{7};
  const Dot dot{actor, value.clock.counter_of(actor) + 1};
  if (!edits || dot.counter == 0 || !value.apply({.edits = *edits, .precision = 6}, dot, {})) return std::nullopt;
  return value;
}

datatypes::Value sample_value(const SampleOperation& operation) {
  return applied({.kind = operation.kind}, operation.json).value();
}

void check_stored(const datatypes::Value& value) {
  const Result<datatypes::Value> again = datatypes::decode(datatypes::encode(value));
  require(again && *again == value, "a value is read as it was stored");
  std::ignore = http::reading_json(value.read());
}

void test_data_types(std::string_view input) {
  const Result<datatypes::Value> forged = datatypes::decode(input);
  if (forged) check_stored(*forged);
  for (const SampleOperation& operation : kOperations) {
    if (!forged) {
      if (const auto changed = applied(sample_value(operation), input)) check_stored(*changed);
    } else if (forged->kind == operation.kind) {
      if (const auto changed = applied(*forged, operation.json)) check_stored(*changed);
      datatypes::Value merged = sample_value(operation);
      merged.merge(*forged);
      check_stored(merged);
    }
  }
}

Seeds data_type_seeds() {
  Seeds seeds;
  for (const SampleOperation& operation : kOperations) {
    seeds.emplace_back(operation.json);
    seeds.push_back(datatypes::encode(sample_value(operation)));
  }
  return seeds;
}

}  // namespace

const Target kDataTypes{"data_types", data_type_seeds, test_data_types};

}  // namespace kindred::fuzz
