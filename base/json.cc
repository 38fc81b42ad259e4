#include "base/json.h"

#include <rapidjson/encodedstream.h>
#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/prettywriter.h>
#include <rapidjson/reader.h>
#include <rapidjson/stringbuffer.h>

#include <cmath>

namespace kindred {
namespace {

using rapidjson::SizeType;

// Finished values wait on a stack until the array or object that holds them ends.
struct Builder : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Builder> {
  Json::Array stack;
  std::size_t depth = 0;

  bool push(Json value) {
    stack.push_back(std::move(value));
    return true;
  }
  bool end(std::size_t items, Json container) {
    --depth;
    stack.resize(stack.size() - items);
    return push(std::move(container));
  }

  bool Null() { return push({}); }
  bool Bool(bool value) { return push(value); }
  bool Int(int value) { return push(value); }
  bool Uint(unsigned value) { return push(value); }
  bool Int64(std::int64_t value) { return push(value); }
  bool Uint64(std::uint64_t value) { return value <= INT64_MAX ? push(value) : push(static_cast<double>(value)); }
  bool Double(double value) { return push(value); }
  bool String(const char* text, SizeType size, bool /*copy*/) { return push(std::string(text, size)); }
  bool StartArray() { return ++depth <= Json::kMaxDepth; }
  bool StartObject() { return StartArray(); }
  bool EndArray(SizeType count) {
    return end(count, Json::Array(std::move_iterator(stack.end() - count), std::move_iterator(stack.end())));
  }
  bool EndObject(SizeType count) {
    const std::size_t items = std::size_t{2} * count;
    Json::Object members;
    for (std::size_t i = stack.size() - items; i < stack.size(); i += 2) {
      members.emplace_back(stack[i].text(), std::move(stack[i + 1]));
    }
    return end(items, std::move(members));
  }
};

template <typename Writer>
void write_text(Writer& writer, std::string_view bytes) {
  std::string text;
  while (!bytes.empty()) {
    rapidjson::MemoryStream stream(bytes.data(), bytes.size());
    unsigned character = 0;
    const bool valid = rapidjson::UTF8<>::Decode(stream, &character);
    text += valid ? bytes.substr(0, stream.Tell()) : "\uFFFD";
    bytes.remove_prefix(valid ? stream.Tell() : 1);
  }
  writer.String(text.data(), static_cast<SizeType>(text.size()));
}

template <typename Writer>
void write(Writer& writer, const Json& value) {
  if (const Json::Array* items = value.if_array()) {
    writer.StartArray();
    for (const Json& item : *items) write(writer, item);
    writer.EndArray();
  } else if (const Json::Object* members = value.if_object()) {
    writer.StartObject();
    for (const auto& [name, member] : *members) {
      write_text(writer, name);
      write(writer, member);
    }
    writer.EndObject();
  } else if (value.if_string() != nullptr) {
    write_text(writer, *value.if_string());
  } else if (value.if_bool() != nullptr) {
    writer.Bool(*value.if_bool());
  } else if (value.if_integer() != nullptr) {
    writer.Int64(*value.if_integer());
  } else if (value.if_real() != nullptr && std::isfinite(*value.if_real())) {
    writer.Double(*value.if_real());
  } else {
    writer.Null();
  }
}

}  // namespace

Result<Json> Json::parse(std::string_view text) {
  rapidjson::MemoryStream bytes(text.data(), text.size());
  rapidjson::EncodedInputStream<rapidjson::UTF8<>, rapidjson::MemoryStream> stream(bytes);
  Builder builder;
  const rapidjson::ParseResult parsed = rapidjson::Reader().Parse(stream, builder);
  if (builder.depth > kMaxDepth) {
    return Error{ErrorCode::invalid, "the JSON is nested more than " + std::to_string(kMaxDepth) + " levels deep"};
  }
  if (parsed.IsError() || stream.Tell() < text.size()) {
    return Error{ErrorCode::invalid, "malformed JSON at byte " + std::to_string(stream.Tell()) + ": " +
                                         (parsed.IsError() ? GetParseError_En(parsed.Code()) : "A NUL byte.")};
  }
  return std::move(builder.stack.back());
}

std::string Json::dump() const {
  rapidjson::StringBuffer buffer;
  rapidjson::Writer<rapidjson::StringBuffer> writer(buffer);
  write(writer, *this);
  return {buffer.GetString(), buffer.GetSize()};
}

std::string Json::pretty() const {
  rapidjson::StringBuffer buffer;
  rapidjson::PrettyWriter<rapidjson::StringBuffer> writer(buffer);
  writer.SetIndent(' ', 2);
  write(writer, *this);
  return {buffer.GetString(), buffer.GetSize()};
}

const Json& Json::operator[](std::string_view name) const {
  static const Json kNull;
  if (if_object() == nullptr) return kNull;
  for (const auto& [member_name, member] : *if_object()) {
    if (member_name == name) return member;
  }
  return kNull;
}

double Json::number() const {
  if (if_integer() != nullptr) return static_cast<double>(*if_integer());
  return if_real() != nullptr ? *if_real() : 0;
}

bool Json::operator==(const Json& other) const { return value_ == other.value_; }

}  // namespace kindred
