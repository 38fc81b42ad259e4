#include "api/chat/protobuf_codec.h"

#include <fmt/core.h>

#include "base/ascii.h"
#include "base/json_text.h"
#include "base/varint.h"
#include "proto/riak/codes.h"

namespace kindred::chat_api {
namespace {

// The two of protobuf's wire types that these messages use.
constexpr std::uint64_t kVarint = 0;
constexpr std::uint64_t kDelimited = 2;
constexpr int kWireTypeBits = 3;

struct WireField {
  std::uint64_t number = 0;
  bool is_delimited = false;
  std::uint64_t varint = 0;
  std::string_view bytes;
};

Error not_a_message(std::string_view cause) {
  return {ErrorCode::invalid, fmt::format("the request is no ChatReq: {}; see chat.proto", cause)};
}

Result<WireField> take_field(std::string_view& message) {
  std::uint64_t tag = 0;
  WireField field;
  if (!take_varint(message, tag)) return not_a_message("it is malformed");
  field.number = tag >> kWireTypeBits;
  const std::uint64_t wire_type = tag - (field.number << kWireTypeBits);
  field.is_delimited = wire_type == kDelimited;
  if ((wire_type != kVarint && !field.is_delimited) || !take_varint(message, field.varint) ||
      (field.is_delimited && field.varint > message.size())) {
    return not_a_message("it is malformed");
  }
  if (!field.is_delimited) return field;
  field.bytes = message.substr(0, field.varint);
  message.remove_prefix(field.varint);
  return field;
}

Result<Json> decode_value(const WireField& wire, const Field& field) {
  if (wire.is_delimited != (field.kind == Field::Kind::text || field.kind == Field::Kind::object)) {
    return not_a_message(fmt::format("its field {} has the wrong type", field.name));
  }
  if (field.kind == Field::Kind::integer) return Json(static_cast<std::int64_t>(wire.varint));
  if (field.kind == Field::Kind::flag) return Json(wire.varint != 0);
  if (field.is_wrapped) {
    static const Fields kTextList = {text(1, "items", "").list().present()};
    const Result<Json::Object> list = decode_message(wire.bytes, kTextList);
    return list ? Result<Json>(list->front().second) : list.error();
  }
  if (field.kind == Field::Kind::text) return Json(wire.bytes);
  Result<Json::Object> members = decode_message(wire.bytes, field.shape->fields);
  return members ? Result<Json>(*std::move(members)) : members.error();
}

bool is_repeated(const Field& field) { return field.is_list && !field.is_wrapped; }

Result<Json::Object> decode_fields(std::string_view message, const Fields& fields, bool only_names) {
  std::vector<Json::Array> values(fields.size());
  while (!message.empty()) {
    const Result<WireField> wire = take_field(message);
    if (!wire) return wire.error();
    const auto field =
        std::ranges::find_if(fields, [&](const Field& known) { return std::cmp_equal(known.number, wire->number); });
    if (field == fields.end()) return not_a_message(fmt::format("it has the unknown field {}", wire->number));
    if (only_names && field->document_kind.empty() && field->name != "type") continue;
    Json::Array& given = values[field - fields.begin()];
    if (!given.empty() && !is_repeated(*field)) return not_a_message(fmt::format("it has {} twice", field->name));
    Result<Json> value = decode_value(*wire, *field);
    if (!value) return value.error();
    given.push_back(*std::move(value));
  }
  Json::Object members;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    // Protobuf cannot tell an empty list from an absent one.
    if (values[i].empty() && !(is_repeated(fields[i]) && fields[i].is_required)) continue;
    members.emplace_back(fields[i].name, is_repeated(fields[i]) ? Json(std::move(values[i])) : std::move(values[i][0]));
  }
  return members;
}

void append_field(std::string& out, int number, std::uint64_t varint) {
  append_varint(out, static_cast<std::uint64_t>(number) << kWireTypeBits | kVarint);
  append_varint(out, varint);
}

void append_field(std::string& out, int number, std::string_view bytes) {
  append_varint(out, static_cast<std::uint64_t>(number) << kWireTypeBits | kDelimited);
  append_varint(out, bytes.size());
  out += bytes;
}

std::string encode_message(const JsonNode& members, const Fields& fields);

// Another program may have stored a value of any kind in a contact. One that does not fit its field is left out.
void append_value(std::string& out, const JsonNode& value, const Field& field) {
  if (field.kind == Field::Kind::text && value.is(JsonKind::string)) append_field(out, field.number, value.text());
  if (field.kind == Field::Kind::flag) append_field(out, field.number, std::uint64_t{value.text() == "true"});
  if (field.kind == Field::Kind::object) append_field(out, field.number, encode_message(value, field.shape->fields));
  if (field.kind != Field::Kind::integer) return;
  if (const auto number = parse_integer<std::int64_t>(value.text())) {
    append_field(out, field.number, static_cast<std::uint64_t>(*number));
  }
}

std::string encode_message(const JsonNode& members, const Fields& fields) {
  std::string out;
  for (const JsonNode& member : members) {
    const Field* field = field_named(fields, member.name());
    if (field == nullptr) continue;
    if (!field->is_list) {
      append_value(out, member, *field);
      continue;
    }
    for (const JsonNode& item : member) append_value(out, item, *field);
  }
  return out;
}

}  // namespace

Result<Envelope> open_envelope(std::string_view body) {
  const Result<WireField> wire = take_field(body);
  if (!wire || !wire->is_delimited || !body.empty()) return not_a_message("it must hold exactly one operation");
  for (const Operation& operation : all_operations()) {
    if (std::cmp_equal(operation.number, wire->number)) return Envelope{&operation, wire->bytes};
  }
  return Error{ErrorCode::unsupported, fmt::format("this node has no chat operation {}; upgrade it", wire->number)};
}

Result<Json::Object> decode_message(std::string_view message, const Fields& fields) {
  return decode_fields(message, fields, false);
}

Result<Json::Object> decode_names(std::string_view message, const Fields& fields) {
  return decode_fields(message, fields, true);
}

std::string encode_reply(const Operation& operation, std::string reply) {
  constexpr std::size_t kLengthBytes = 4;
  // An operation wrote it, around a document whose depth was checked when that was read.
  const ParsedJson json = *ParsedJson::parse(std::move(reply), SIZE_MAX);
  std::string frame(kLengthBytes, '\0');
  frame += static_cast<char>(riak::Code::chat_resp);
  append_field(frame, operation.number, encode_message(json.root(), operation.reply));
  for (std::size_t i = 0, length = frame.size() - kLengthBytes; i < kLengthBytes; ++i, length >>= 8) {
    frame[kLengthBytes - 1 - i] = static_cast<char>(length);
  }
  return frame;
}

}  // namespace kindred::chat_api
