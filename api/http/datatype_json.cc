#include "api/http/datatype_json.h"

#include "base/text.h"

namespace kindred::http {
namespace {

using datatypes::Edit;
using datatypes::Field;
using datatypes::Kind;

std::string json_name(const Field& field) { return field.name + '_' + std::string(datatypes::name_of(field.kind)); }

Result<Field> field_named(const std::string& name) {
  const std::size_t cut = name.rfind('_');
  const std::optional<Kind> kind = datatypes::kind_named(name.substr(cut + 1));
  if (cut != std::string::npos && kind && datatypes::fits_in_map(*kind)) return Field{name.substr(0, cut), *kind};
  return Error{ErrorCode::invalid,
               "the map field " + quote(name) + " must end in _counter, _set, _register, _flag or _map"};
}

std::string_view forms_for(Kind kind) {
  switch (kind) {
    case Kind::counter:
      return R"(a 64-bit integer, {"increment":N}, {"decrement":N}, "increment" or "decrement")";
    case Kind::set:
      return R"(an object with any of "add" and "remove" (a string), "add_all" and "remove_all" (arrays of strings))";
    case Kind::reg:
      return R"(a string or {"assign":"text"})";
    case Kind::flag:
      return R"("enable" or "disable")";
    case Kind::map:
      return R"({"update":{"NAME_TYPE":operation},"remove":["NAME_TYPE"]})";
    default:
      return R"(an object with "add" (a string) or "add_all" (an array of strings))";
  }
}

Error malformed(const Edit& edit) {
  const Field& field = edit.field;
  const std::string what =
      edit.depth == 0 ? "a " + std::string(datatypes::name_of(field.kind)) : quote(json_name(field));
  return {ErrorCode::invalid, "an operation on " + what + " must be " + std::string(forms_for(field.kind))};
}

bool append_string(const Json& item, std::vector<std::string>& out) {
  if (item.if_string() != nullptr) out.push_back(*item.if_string());
  return item.if_string() != nullptr;
}

bool append_strings(const Json& list, std::vector<std::string>& out) {
  if (list.if_array() == nullptr) return false;
  for (const Json& item : *list.if_array()) {
    if (!append_string(item, out)) return false;
  }
  return true;
}

// The forms that are not objects.
bool read_bare(const Json& operation, Edit& edit) {
  const std::string word = operation.text();
  switch (edit.field.kind) {
    case Kind::counter:
      edit.increment = operation.if_integer() != nullptr ? *operation.if_integer() : word == "increment" ? 1 : -1;
      return operation.if_integer() != nullptr || word == "increment" || word == "decrement";
    case Kind::reg:
      edit.text = word;
      return operation.if_string() != nullptr;
    case Kind::flag:
      edit.enable = word == "enable";
      return edit.enable || word == "disable";
    default:
      return false;
  }
}

// One member of an operation that is an object. A map's are only checked here.
bool read_member(std::string_view name, const Json& value, Edit& edit) {
  const Kind kind = edit.field.kind;
  if (kind == Kind::counter) {
    const std::int64_t* const amount = value.if_integer();
    if (amount == nullptr) return false;
    if (name == "increment") return !__builtin_add_overflow(edit.increment, *amount, &edit.increment);
    return name == "decrement" && !__builtin_sub_overflow(edit.increment, *amount, &edit.increment);
  }
  if (kind == Kind::reg) return name == "assign" && read_bare(value, edit);
  if (kind == Kind::flag) return false;
  if (kind == Kind::map) {
    if (name == "update") return value.if_object() != nullptr;
    return name == "remove" && (append_string(value, edit.removes) || append_strings(value, edit.removes));
  }
  if (name == "add") return append_string(value, edit.adds);
  if (name == "add_all") return append_strings(value, edit.adds);
  if (name == "remove") return kind == Kind::set && append_string(value, edit.removes);
  return name == "remove_all" && kind == Kind::set && append_strings(value, edit.removes);
}

bool read_operation(const Json& operation, Edit& edit) {
  const Json::Object* const members = operation.if_object();
  if (members == nullptr) return read_bare(operation, edit);
  bool acts = false;
  for (const auto& [name, value] : *members) {
    if (edit.depth == 0 && name == "context") continue;
    if (!read_member(name, value, edit)) return false;
    acts = true;
  }
  const Kind kind = edit.field.kind;
  return acts || (kind != Kind::counter && kind != Kind::reg && kind != Kind::flag);
}

// The JSON parser has bounded the depth.
Status append_edits(const Json& operation, Edit edit, std::vector<Edit>& edits) {
  if (!read_operation(operation, edit)) return malformed(edit);
  const bool is_map = edit.field.kind == Kind::map;
  const std::uint32_t inside = edit.depth + 1;
  const std::vector<std::string> removed = is_map ? std::exchange(edit.removes, {}) : std::vector<std::string>();
  edits.push_back(std::move(edit));
  if (!is_map) return Ok{};

  for (const std::string& name : removed) {
    Result<Field> field = field_named(name);
    if (!field) return field.error();
    edits.push_back({.depth = inside, .field = *std::move(field), .remove = true});
  }
  for (const auto& [verb, updates] : *operation.if_object()) {
    if (verb != "update") continue;
    for (const auto& [name, inner] : *updates.if_object()) {
      Result<Field> field = field_named(name);
      if (!field) return field.error();
      if (Status done = append_edits(inner, {.depth = inside, .field = *std::move(field)}, edits); !done) return done;
    }
  }
  return Ok{};
}

}  // namespace

Result<std::vector<Edit>> edits_in(const Json& operation, Kind kind) {
  std::vector<Edit> edits;
  if (Status appended = append_edits(operation, {.field = {.kind = kind}}, edits); !appended) return appended.error();
  return edits;
}

Json reading_json(const datatypes::Reading& reading) {
  const Kind kind = reading.field.kind;
  if (kind == Kind::counter || kind == Kind::hll) return reading.number;
  if (kind == Kind::reg) return reading.text;
  if (kind == Kind::flag) return reading.enabled;
  if (kind != Kind::map) return Json::Array(reading.members.begin(), reading.members.end());
  Json::Object fields;
  for (const datatypes::Reading& field : reading.fields)
    fields.emplace_back(json_name(field.field), reading_json(field));
  return fields;
}

}  // namespace kindred::http
