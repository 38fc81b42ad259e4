#include "base/json_text.h"

#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/prettywriter.h>
#include <rapidjson/reader.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <utility>

#include "base/ascii.h"

namespace kindred {

using rapidjson::SizeType;

// Receives RapidJSON's events. Refusing one stops the parser, which is what bounds its recursion.
class JsonBuilder : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, JsonBuilder> {
 public:
  JsonBuilder(std::vector<JsonNode>& values, std::size_t max_depth) : values_(values), max_depth_(max_depth) {}

  bool Null() { return add(JsonKind::literal, "null"); }
  bool Bool(bool value) { return add(JsonKind::literal, value ? "true" : "false"); }
  bool RawNumber(const char* text, SizeType size, bool /*copy*/) { return add(JsonKind::number, {text, size}); }
  bool String(const char* text, SizeType size, bool /*copy*/) { return add(JsonKind::string, {text, size}); }
  bool Key(const char* text, SizeType size, bool /*copy*/) {
    name_ = {text, size};
    return true;
  }
  bool StartObject() { return open(JsonKind::object); }
  bool EndObject(SizeType /*members*/) { return close(); }
  bool StartArray() { return open(JsonKind::array); }
  bool EndArray(SizeType /*items*/) { return close(); }

 private:
  bool add(JsonKind kind, std::string_view text) {
    values_.emplace_back(kind, std::exchange(name_, {}), text);
    return true;
  }
  bool open(JsonKind kind) {
    open_.push_back(values_.size());
    return open_.size() <= max_depth_ && add(kind, {});
  }
  bool close() {
    values_[open_.back()].span_ = static_cast<std::uint32_t>(values_.size() - open_.back());
    open_.pop_back();
    return true;
  }

  std::vector<JsonNode>& values_;
  std::size_t max_depth_;
  std::vector<std::size_t> open_;
  std::string_view name_;
};

namespace {

constexpr std::size_t kDeepestForTheStack = 1000;
constexpr std::size_t kUsualBytesPerValue = 12;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr double kLargestExactInteger = 0x1p53;

Error malformed_json(std::size_t offset, std::string_view why) {
  return {ErrorCode::damaged, "malformed JSON at byte " + std::to_string(offset) + ": " + std::string(why)};
}

void write_canonical(const JsonNode& value, JsonWriter& out) {
  if (value.is(JsonKind::string)) {
    out.string(value.text());
  } else if (value.is(JsonKind::array)) {
    out.begin_array();
    for (const JsonNode& item : value) write_canonical(item, out);
    out.end_array();
  } else if (value.is(JsonKind::object)) {
    std::map<std::string_view, const JsonNode*> members;
    for (const JsonNode& member : value) members[member.name()] = &member;
    out.begin_object();
    for (const auto& [name, member] : members) write_canonical(*member, out.name(name));
    out.end_object();
  } else {
    out.raw(value.text());
  }
}

}  // namespace

std::optional<std::int64_t> JsonNode::integer() const {
  if (!is(JsonKind::number)) return std::nullopt;
  if (const auto whole = parse_integer<std::int64_t>(text_)) return whole;
  // Tools that hold every number as a double may write 1.7e+15.
  double real = 0;
  if (std::from_chars(text_.begin(), text_.end(), real).ec != std::errc()) return std::nullopt;
  if (real != std::trunc(real) || std::abs(real) > kLargestExactInteger) return std::nullopt;
  return static_cast<std::int64_t>(real);
}

std::vector<const JsonNode*> JsonNode::items() const {
  std::vector<const JsonNode*> all;
  for (const JsonNode& item : *this) all.push_back(&item);
  return all;
}

const JsonNode* JsonNode::find(std::string_view member) const {
  const JsonNode* found = nullptr;
  for (const JsonNode& candidate : *this) {
    if (same_name(candidate.name_, member)) found = &candidate;
  }
  return found;
}

bool JsonNode::is_same_as(const JsonNode& other) const {
  return span_ == other.span_ && std::equal(this, this + span_, &other, [](const JsonNode& a, const JsonNode& b) {
           return a.kind_ == b.kind_ && a.span_ == b.span_ && same_name(a.name_, b.name_) && a.text_ == b.text_;
         });
}

std::string JsonNode::canonical() const {
  if (is(JsonKind::number) || is(JsonKind::literal)) return std::string(text_);
  JsonWriter out;
  write_canonical(*this, out);
  return std::string(out.text());
}

Result<ParsedJson> ParsedJson::parse(std::string text, std::size_t max_depth) {
  max_depth = std::min(max_depth, kDeepestForTheStack);
  if (const std::size_t nul = text.find('\0'); nul != std::string::npos) return malformed_json(nul, "A NUL byte.");
  if (text.starts_with(kByteOrderMark)) text.replace(0, kByteOrderMark.size(), kByteOrderMark.size(), ' ');

  ParsedJson parsed;
  parsed.values_.reserve(text.size() / kUsualBytesPerValue);
  parsed.text_ = std::make_unique<std::string>(std::move(text));
  rapidjson::InsituStringStream stream(parsed.text_->data());
  JsonBuilder builder(parsed.values_, max_depth);
  const rapidjson::ParseResult outcome =
      rapidjson::Reader().Parse<rapidjson::kParseInsituFlag | rapidjson::kParseNumbersAsStringsFlag>(stream, builder);
  if (outcome.Code() == rapidjson::kParseErrorTermination) {
    return Error{ErrorCode::too_large, "the JSON is nested more than " + std::to_string(max_depth) + " levels deep"};
  }
  if (outcome.IsError()) return malformed_json(outcome.Offset(), rapidjson::GetParseError_En(outcome.Code()));
  return parsed;
}

struct JsonWriter::State {
  rapidjson::StringBuffer buffer;
  rapidjson::Writer<rapidjson::StringBuffer> compact{buffer};
  std::optional<rapidjson::PrettyWriter<rapidjson::StringBuffer>> indented;
};

JsonWriter::JsonWriter(Style style) : state_(std::make_unique<State>()) {
  if (style == Style::indented) state_->indented.emplace(state_->buffer).SetIndent(' ', 2);
}

JsonWriter::~JsonWriter() = default;

template <typename Call>
JsonWriter& JsonWriter::emit(Call call) {
  state_->indented ? call(*state_->indented) : call(state_->compact);
  return *this;
}

JsonWriter& JsonWriter::begin_object() {
  return emit([](auto& out) { out.StartObject(); });
}

JsonWriter& JsonWriter::end_object() {
  return emit([](auto& out) { out.EndObject(); });
}

JsonWriter& JsonWriter::begin_array() {
  return emit([](auto& out) { out.StartArray(); });
}

JsonWriter& JsonWriter::end_array() {
  return emit([](auto& out) { out.EndArray(); });
}

JsonWriter& JsonWriter::name(std::string_view member) { return string(member); }

JsonWriter& JsonWriter::string(std::string_view text) {
  return emit([text](auto& out) { out.String(text.empty() ? "" : text.data(), static_cast<SizeType>(text.size())); });
}

JsonWriter& JsonWriter::number(std::int64_t value) {
  return emit([value](auto& out) { out.Int64(value); });
}

JsonWriter& JsonWriter::real(double value) {
  return emit([value](auto& out) { out.Double(value); });
}

JsonWriter& JsonWriter::raw(std::string_view json) {
  return emit([json](auto& out) { out.RawValue(json.data(), json.size(), rapidjson::kObjectType); });
}

std::string_view JsonWriter::text() const { return {state_->buffer.GetString(), state_->buffer.GetSize()}; }

std::size_t utf8_prefix(std::string_view bytes) {
  rapidjson::MemoryStream stream(bytes.data(), bytes.size());
  std::size_t valid = 0;
  for (unsigned character = 0; valid < bytes.size() && rapidjson::UTF8<>::Decode(stream, &character);) {
    valid = stream.Tell();
  }
  return valid;
}

Status check_utf8(std::string_view what, std::string_view text) {
  if (utf8_prefix(text) == text.size()) return Ok{};
  return Error{ErrorCode::invalid, std::string(what) + " is not UTF-8 text; convert it first"};
}

}  // namespace kindred
