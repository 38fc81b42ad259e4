#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "base/json_text.h"
#include "base/text.h"
#include "chat/gzip.h"
#include "mdc_repl/snapshot/json_lines.h"
#include "mdc_repl/snapshot/rewind.h"
#include "proto/content_json.h"

namespace kindred::snapshot {
namespace {

constexpr std::size_t kDeepestLine = 64;
constexpr std::int64_t kLatestTime = 253'402'300'800'000'000;  // The year 10000.

std::optional<WallTime> read_time(JsonMembers& members, std::string_view name) {
  const std::optional<std::int64_t> time = members.integer(name, kLatestTime, "microseconds since 1970");
  return time ? std::optional(WallTime(Duration(*time))) : std::nullopt;
}

std::optional<Properties> read_properties(JsonMembers& members, std::string_view name) {
  const JsonNode* member = members.take(name);
  if (member == nullptr) return std::nullopt;
  if (!member->is(JsonKind::object)) members.fail(fmt::format(R"("{}" must be an object)", name));
  Properties all;
  for (const JsonNode* property : member->items()) all[std::string(property->name())] = property->canonical();
  return all;
}

Dot read_dot(JsonMembers& members, const JsonNode* node) {
  const std::string_view text = node == nullptr ? "" : node->text();
  const char* const end = text.data() + text.size();
  std::uint64_t actor = 0;
  std::uint64_t counter = 0;
  const auto head = std::from_chars(text.data(), end, actor, 16);
  if (actor == 0 || head.ptr == end || *head.ptr != ':' || std::from_chars(head.ptr + 1, end, counter).ptr != end ||
      counter == 0) {
    members.fail(quote(text) + R"( is not a dot; a line needs "clock" and every "dot" as exported, or none of them)");
  }
  return {ActorId{actor}, counter};
}

Object read_object(JsonMembers& members, bool has_siblings) {
  Object object;
  for (const JsonNode* entry : members.list("clock")) object.clock.latest.push_back(read_dot(members, entry));
  std::ranges::sort(object.clock.latest);
  std::uint64_t without_dot = 0;
  const auto read_sibling = [&](JsonMembers& fields) {
    const JsonNode* dot = fields.take("dot");
    Sibling sibling{.dot = object.clock.latest.empty() ? Dot{kNoActor, ++without_dot} : read_dot(fields, dot),
                    .written = read_time(fields, "written").value_or(WallTime()),
                    .expires = read_time(fields, "expires"),
                    .kind = Sibling::kind_of(fields.flag("deleted"))};
    const bool lost = fields.flag("lost");
    const bool gzipped = fields.flag("gzipped");
    sibling.content = read_content(fields, !sibling.is_deleted() && !lost, gzipped ? "" : "application/json");
    if (gzipped) sibling.content.value = chat::gzip(sibling.content.value);
    if (lost) sibling.lose_content();
    return sibling;
  };
  object.siblings =
      has_siblings ? members.objects<Sibling>("siblings", read_sibling) : std::vector{read_sibling(members)};
  if (without_dot > 0) object.clock.add({kNoActor, without_dot});
  std::ranges::sort(object.siblings, {}, &Sibling::dot);
  if (object.siblings.empty()) members.fail(R"("siblings" is empty)");
  if (!object.clock.well_formed() || !object.well_formed()) {
    members.fail(R"(its dots do not fit its "clock"; without "clock" it is written as a new value)");
  }
  return object;
}

}  // namespace

Result<Line> parse_line(std::string text, const Scope& defaults) {
  if (const Status utf8 = check_utf8("it", text); !utf8) return utf8.error();
  const Result<ParsedJson> json = ParsedJson::parse(std::move(text), kDeepestLine);
  if (!json) return json.error();
  JsonFault fault;
  JsonMembers members(json->root(), fault);
  Line line;
  line.key.bucket.type = members.required("type", defaults.type.value_or(std::string(kDefaultType)));
  line.key.bucket.name = members.required("bucket", defaults.bucket);
  line.key.name = members.required("key");
  line.object = read_object(members, json->root().find("siblings") != nullptr);
  line.properties = {read_properties(members, "type_props"), read_properties(members, "props").value_or(Properties())};
  members.finish();
  if (!fault.message.empty()) return Error{ErrorCode::invalid, fault.message};
  line.has_clock = line.object.siblings.front().dot.actor != kNoActor;
  return line;
}

}  // namespace kindred::snapshot
