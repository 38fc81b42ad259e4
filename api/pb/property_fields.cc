#include "api/pb/property_fields.h"

#include <algorithm>

#include "base/text.h"
#include "node/service/property_schema.h"
#include "proto/riak/properties.pb.h"

namespace kindred::pb {
namespace {

using Props = riak::RpbBucketProps;
using Hooks = google::protobuf::RepeatedPtrField<riak::RpbCommitHook>;

struct Field {
  std::string_view name;
  Json (*read)(const Props& message);  // Null if the field is absent.
  void (*write)(Props& message, const Json& value);
};

template <auto Has, auto Get, auto Set>
constexpr Field flag(std::string_view name) {
  return {name, [](const Props& m) { return (m.*Has)() ? Json((m.*Get)()) : Json(); },
          [](Props& m, const Json& value) { (m.*Set)(value.is_true()); }};
}

template <auto Has, auto Get, auto Set>
constexpr Field number(std::string_view name) {
  return {name, [](const Props& m) { return (m.*Has)() ? Json((m.*Get)()) : Json(); },
          [](Props& m, const Json& value) { (m.*Set)(static_cast<std::uint32_t>(value.count())); }};
}

Json quorum_as_json(std::uint32_t quorum) {
  const std::optional<std::string_view> word = name_of_quorum(quorum);
  return word ? Json(*word) : Json(quorum);
}

template <auto Has, auto Get, auto Set>
constexpr Field quorum(std::string_view name) {
  return {name, [](const Props& m) { return (m.*Has)() ? quorum_as_json((m.*Get)()) : Json(); },
          [](Props& m, const Json& value) { (m.*Set)(count_or_quorum(value)); }};
}

template <auto Has, auto Get, auto Mutable>
constexpr Field text(std::string_view name) {
  return {name, [](const Props& m) { return (m.*Has)() ? Json((m.*Get)()) : Json(); },
          [](Props& m, const Json& value) { *(m.*Mutable)() = value.text(); }};
}

Json function_as_json(const riak::RpbModFun& function) {
  return Json::Object{{"mod", function.module()}, {"fun", function.function()}};
}

template <auto Has, auto Get, auto Mutable>
constexpr Field function(std::string_view name) {
  return {name, [](const Props& m) { return (m.*Has)() ? function_as_json((m.*Get)()) : Json(); },
          [](Props& m, const Json& value) {
            (m.*Mutable)()->set_module(value["mod"].text());
            (m.*Mutable)()->set_function(value["fun"].text());
          }};
}

// The service refuses any hook, so a stored list is always empty.
Json hooks_as_json(bool listed, const Hooks& hooks) {
  Json::Array list;
  for (const riak::RpbCommitHook& hook : hooks) list.push_back(function_as_json(hook.modfun()));
  return listed || !list.empty() ? Json(std::move(list)) : Json();
}

Json read_repl(const Props& message) {
  if (!message.has_repl()) return {};
  if (message.repl() == Props::REPL_REALTIME) return "realtime";
  if (message.repl() == Props::REPL_FULLSYNC) return "fullsync";
  return message.repl() == Props::REPL_TRUE;
}

void write_repl(Props& message, const Json& value) {
  message.set_repl(value == Json(false) ? Props::REPL_FALSE : Props::REPL_TRUE);
  if (value == "realtime") message.set_repl(Props::REPL_REALTIME);
  if (value == "fullsync") message.set_repl(Props::REPL_FULLSYNC);
}

// Old clients reject fields that they do not know, so this one is left out unless it matters.
void write_write_once(Props& message, const Json& value) {
  if (value.is_true()) message.set_write_once(true);
}

constexpr Field kFields[] = {
    number<&Props::has_n_val, &Props::n_val, &Props::set_n_val>("n_val"),
    flag<&Props::has_allow_mult, &Props::allow_mult, &Props::set_allow_mult>("allow_mult"),
    flag<&Props::has_last_write_wins, &Props::last_write_wins, &Props::set_last_write_wins>("last_write_wins"),
    {"precommit", [](const Props& m) { return hooks_as_json(m.has_precommit(), m.precommit()); },
     [](Props& m, const Json&) { m.set_has_precommit(true); }},
    {"postcommit", [](const Props& m) { return hooks_as_json(m.has_postcommit(), m.postcommit()); },
     [](Props& m, const Json&) { m.set_has_postcommit(true); }},
    function<&Props::has_chash_keyfun, &Props::chash_keyfun, &Props::mutable_chash_keyfun>("chash_keyfun"),
    function<&Props::has_linkfun, &Props::linkfun, &Props::mutable_linkfun>("linkfun"),
    number<&Props::has_old_vclock, &Props::old_vclock, &Props::set_old_vclock>("old_vclock"),
    number<&Props::has_young_vclock, &Props::young_vclock, &Props::set_young_vclock>("young_vclock"),
    number<&Props::has_big_vclock, &Props::big_vclock, &Props::set_big_vclock>("big_vclock"),
    number<&Props::has_small_vclock, &Props::small_vclock, &Props::set_small_vclock>("small_vclock"),
    quorum<&Props::has_pr, &Props::pr, &Props::set_pr>("pr"),
    quorum<&Props::has_r, &Props::r, &Props::set_r>("r"),
    quorum<&Props::has_w, &Props::w, &Props::set_w>("w"),
    quorum<&Props::has_pw, &Props::pw, &Props::set_pw>("pw"),
    quorum<&Props::has_dw, &Props::dw, &Props::set_dw>("dw"),
    quorum<&Props::has_rw, &Props::rw, &Props::set_rw>("rw"),
    flag<&Props::has_basic_quorum, &Props::basic_quorum, &Props::set_basic_quorum>("basic_quorum"),
    flag<&Props::has_notfound_ok, &Props::notfound_ok, &Props::set_notfound_ok>("notfound_ok"),
    text<&Props::has_backend, &Props::backend, &Props::mutable_backend>("backend"),
    flag<&Props::has_search, &Props::search, &Props::set_search>("search"),
    {"repl", read_repl, write_repl},
    text<&Props::has_search_index, &Props::search_index, &Props::mutable_search_index>("search_index"),
    text<&Props::has_datatype, &Props::datatype, &Props::mutable_datatype>("datatype"),
    flag<&Props::has_consistent, &Props::consistent, &Props::set_consistent>("consistent"),
    {"write_once", [](const Props& m) { return m.has_write_once() ? Json(m.write_once()) : Json(); }, write_write_once},
    number<&Props::has_hll_precision, &Props::hll_precision, &Props::set_hll_precision>("hll_precision"),
};

}  // namespace

void fill_properties(Props& message, const Json& properties, bool with_others) {
  for (const auto& [name, value] : *properties.if_object()) {
    if (const auto* field = std::ranges::find(kFields, name, &Field::name); field != std::end(kFields)) {
      field->write(message, value);
    } else if (with_others) {
      riak::RpbPair& other = *message.add_others();
      other.set_key(name);
      other.set_value(value.dump());
    }
  }
}

Result<Json> properties_in(const Props& message) {
  if (message.ByteSizeLong() > kLargestProperties) return properties_too_large();
  Json::Object properties;
  for (const Field& field : kFields) {
    if (Json value = field.read(message)) properties.emplace_back(field.name, std::move(value));
  }
  for (const riak::RpbPair& other : message.others()) {
    Result<Json> value = Json::parse(other.value());
    if (!value) {
      return Error{ErrorCode::invalid,
                   "Invalid bucket properties: " + quote(other.key()) + ": " + value.error().message};
    }
    properties.emplace_back(other.key(), *std::move(value));
  }
  return Json(std::move(properties));
}

}  // namespace kindred::pb
