#include "proto/riak/datatypes.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "proto/riak/datatypes.pb.h"

namespace kindred::riak {
namespace {

using datatypes::Edit;
using datatypes::Field;
using datatypes::Kind;
using datatypes::Reading;

// In the order of DtFetchResp's numbers, which start at 1. A map field's numbers are Kind's own.
constexpr std::array kValueKinds{Kind::counter, Kind::set, Kind::map, Kind::hll, Kind::gset};

Field field_of(const MapField& field) { return {field.name(), static_cast<Kind>(field.type())}; }

std::vector<std::string> strings(const google::protobuf::RepeatedPtrField<std::string>& items) {
  return {items.begin(), items.end()};
}

// From the counter_op or set_op of a DtOp or a MapUpdate.
Edit edit_of(const auto& operation, std::uint32_t depth, Field field) {
  return {.depth = depth,
          .field = std::move(field),
          .increment = operation.counter_op().has_increment() ? operation.counter_op().increment() : 1,
          .adds = strings(operation.set_op().adds()),
          .removes = strings(operation.set_op().removes())};
}

bool suits(const MapUpdate& update, Kind kind) {
  return (kind == Kind::counter && update.has_counter_op()) || (kind == Kind::set && update.has_set_op()) ||
         (kind == Kind::reg && update.has_register_op()) || (kind == Kind::flag && update.has_flag_op()) ||
         (kind == Kind::map && update.has_map_op());
}

// The parser has bounded the depth.
Status append_edits(const MapOp& operation, std::uint32_t depth, std::vector<Edit>& edits) {
  for (const MapField& field : operation.removes()) {
    edits.push_back({.depth = depth, .field = field_of(field), .remove = true});
  }
  for (const MapUpdate& update : operation.updates()) {
    Edit& edit = edits.emplace_back(edit_of(update, depth, field_of(update.field())));
    if (!suits(update, edit.field.kind)) {
      return Error{ErrorCode::invalid, "the update of field " + quote(edit.field.name) + " has no operation for a " +
                                           std::string(datatypes::name_of(edit.field.kind))};
    }
    edit.text = update.register_op();
    edit.enable = update.flag_op() == MapUpdate::ENABLE;
    if (edit.field.kind != Kind::map) continue;
    if (Status appended = append_edits(update.map_op(), depth + 1, edits); !appended) return appended;
  }
  return Ok{};
}

// A DtValue, a DtUpdateResp and a MapEntry name their fields alike.
template <typename Message>
void fill_value(Message& message, const Reading& reading) {
  const Kind kind = reading.field.kind;
  if (kind == Kind::counter) message.set_counter_value(reading.number);
  if (kind == Kind::set) message.mutable_set_value()->Add(reading.members.begin(), reading.members.end());
  for (const Reading& field : reading.fields) fill_value(*message.add_map_value(), field);
  if constexpr (std::is_same_v<Message, MapEntry>) {
    message.mutable_field()->set_name(reading.field.name);
    message.mutable_field()->set_type(static_cast<MapField::MapFieldType>(kind));
    if (kind == Kind::reg) message.set_register_value(reading.text);
    if (kind == Kind::flag) message.set_flag_value(reading.enabled);
  } else {
    if (kind == Kind::hll) message.set_hll_value(reading.number);
    if (kind == Kind::gset) message.mutable_gset_value()->Add(reading.members.begin(), reading.members.end());
  }
}

template <typename Message>
Reading read_value(const Message& message, Field field) {
  Reading reading{
      .field = std::move(field), .number = message.counter_value(), .members = strings(message.set_value())};
  if constexpr (std::is_same_v<Message, MapEntry>) {
    reading.text = message.register_value();
    reading.enabled = message.flag_value();
  } else {
    if (reading.field.kind == Kind::hll) reading.number = static_cast<std::int64_t>(message.hll_value());
    if (reading.field.kind == Kind::gset) reading.members = strings(message.gset_value());
  }
  for (const MapEntry& entry : message.map_value())
    reading.fields.push_back(read_value(entry, field_of(entry.field())));
  std::ranges::sort(reading.members);
  std::ranges::sort(reading.fields, {}, &Reading::field);
  return reading;
}

}  // namespace

Result<std::vector<Edit>> edits_in(const DtOp& operation) {
  std::vector<Edit> edits;
  if (operation.has_counter_op()) edits.push_back(edit_of(operation, 0, {.kind = Kind::counter}));
  if (operation.has_set_op()) edits.push_back(edit_of(operation, 0, {.kind = Kind::set}));
  if (operation.has_map_op()) edits.push_back({.field = {.kind = Kind::map}});
  if (operation.has_hll_op())
    edits.push_back({.field = {.kind = Kind::hll}, .adds = strings(operation.hll_op().adds())});
  if (operation.has_gset_op()) {
    edits.push_back({.field = {.kind = Kind::gset}, .adds = strings(operation.gset_op().adds())});
  }
  if (edits.size() != 1) return Error{ErrorCode::invalid, "an update needs an operation for exactly one data type"};
  if (Status appended = append_edits(operation.map_op(), 1, edits); !appended) return appended.error();
  return edits;
}

void fill_message(DtFetchResp& message, Kind kind, const std::optional<Reading>& reading) {
  message.set_type(static_cast<DtFetchResp::DataType>(std::ranges::find(kValueKinds, kind) - kValueKinds.begin() + 1));
  if (reading) fill_value(*message.mutable_value(), *reading);
}

void fill_message(DtUpdateResp& message, const Reading& reading) { fill_value(message, reading); }

std::optional<Reading> reading_in(const DtFetchResp& message) {
  if (!message.has_value()) return std::nullopt;
  return read_value(message.value(), {.kind = kValueKinds.at(message.type() - 1)});
}

}  // namespace kindred::riak
