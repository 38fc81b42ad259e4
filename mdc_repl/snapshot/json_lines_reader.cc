#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "base/json_text.h"
#include "base/text.h"
#include "chat/gzip.h"
#include "mdc_repl/snapshot/json_lines.h"
#include "mdc_repl/snapshot/rewind.h"
#include "proto/base64.h"

namespace kindred::snapshot {
namespace {

constexpr std::size_t kDeepestLine = 64;
constexpr std::int64_t kLatestTime = 253'402'300'800'000'000;  // The year 10000.

// Takes the members of one JSON object by name. A null one counts as absent. It notes the first problem and goes on
// with empty values, so that callers need to check only once.
class Members {
 public:
  Members(const JsonNode& object, std::string& problem) : problem_(problem) {
    if (object.is(JsonKind::object)) {
      left_ = object.items();
    } else {
      fail("expected a JSON object, not " + quote(object.canonical()));
    }
  }

  void fail(std::string problem) {
    if (problem_.empty()) problem_ = std::move(problem);
  }

  const JsonNode* take_even_null(std::string_view name) {
    const auto found = std::ranges::find(left_, name, &JsonNode::name);
    if (found == left_.end()) return nullptr;
    const JsonNode* member = *found;
    left_.erase(found);
    return member;
  }

  const JsonNode* take(std::string_view name) {
    const JsonNode* member = take_even_null(name);
    return member != nullptr && member->is_null() ? nullptr : member;
  }

  std::optional<std::string> bytes(std::string_view name) {
    const JsonNode* member = take(name);
    if (member == nullptr) return std::nullopt;
    if (member->is(JsonKind::string)) return std::string(member->text());
    const JsonNode* base64 = member->items().size() == 1 ? member->find("base64") : nullptr;
    if (base64 != nullptr && base64->is(JsonKind::string)) {
      if (std::optional<std::string> decoded = from_base64(base64->text())) return decoded;
    }
    fail(fmt::format(R"("{}" must be a string, or {{"base64":"..."}} with valid base64{})", name,
                     name == "value" ? R"(; a JSON document goes in "json")" : ""));
    return "";
  }

  std::string required(std::string_view name, const std::optional<std::string>& fallback = {}) {
    std::optional<std::string> given = bytes(name);
    if (!given && !fallback) fail(fmt::format(R"("{}" is missing)", name));
    return given ? *std::move(given) : fallback.value_or("");
  }

  bool flag(std::string_view name) {
    const JsonNode* member = take(name);
    if (member != nullptr && !member->is(JsonKind::literal)) fail(fmt::format(R"("{}" must be true or false)", name));
    return member != nullptr && member->text() == "true";
  }

  std::optional<WallTime> time(std::string_view name) {
    const JsonNode* member = take(name);
    if (member == nullptr) return std::nullopt;
    const std::int64_t time = member->integer().value_or(-1);
    if (time < 0 || time > kLatestTime) fail(fmt::format(R"("{}" must be microseconds since 1970)", name));
    return WallTime(Duration(time));
  }

  std::vector<const JsonNode*> list(std::string_view name) {
    const JsonNode* member = take(name);
    if (member != nullptr && !member->is(JsonKind::array)) fail(fmt::format(R"("{}" must be an array)", name));
    return member == nullptr ? std::vector<const JsonNode*>() : member->items();
  }

  std::optional<Properties> properties(std::string_view name) {
    const JsonNode* member = take(name);
    if (member == nullptr) return std::nullopt;
    if (!member->is(JsonKind::object)) fail(fmt::format(R"("{}" must be an object)", name));
    Properties all;
    for (const JsonNode* property : member->items()) all[std::string(property->name())] = property->canonical();
    return all;
  }

  // An array of objects, each of which `read` makes an item of.
  template <typename Item, typename Read>
  std::vector<Item> objects(std::string_view name, Read read) {
    std::vector<Item> items;
    for (const JsonNode* item : list(name)) {
      if (!problem_.empty()) break;
      Members members(*item, problem_);
      items.push_back(read(members));
      members.finish();
    }
    return items;
  }

  Dot dot(const JsonNode* node) {
    const std::string_view text = node == nullptr ? "" : node->text();
    const char* const end = text.data() + text.size();
    std::uint64_t actor = 0;
    std::uint64_t counter = 0;
    const auto head = std::from_chars(text.data(), end, actor, 16);
    if (actor == 0 || head.ptr == end || *head.ptr != ':' || std::from_chars(head.ptr + 1, end, counter).ptr != end ||
        counter == 0) {
      fail(quote(text) + R"( is not a dot; a line needs "clock" and every "dot" as exported, or none of them)");
    }
    return {ActorId{actor}, counter};
  }

  // A member that nothing took is most likely misspelt, and would be lost.
  void finish() {
    if (!left_.empty()) fail("the member " + quote(left_.front()->name()) + " is unknown or repeated");
  }

 private:
  std::vector<const JsonNode*> left_;
  std::string& problem_;
};

Content read_content(Members& members, bool needs_value) {
  const JsonNode* json = members.take_even_null("json");
  std::optional<std::string> value = members.bytes("value");
  if (json != nullptr && value) members.fail(R"(it has both "value" and "json")");
  if (json == nullptr && !value && needs_value) members.fail(R"("value" is missing)");

  Content content{.value = json != nullptr ? json->canonical() : std::move(value).value_or("")};
  const bool gzipped = members.flag("gzipped");
  if (gzipped) content.value = chat::gzip(content.value);
  content.content_type = members.required("content_type", json != nullptr && !gzipped ? "application/json" : "");
  content.charset = members.required("charset", "");
  content.content_encoding = members.required("content_encoding", "");
  content.metadata = members.objects<MetadataEntry>("metadata", [](Members& entry) {
    return MetadataEntry{entry.required("name"), entry.required("value")};
  });
  content.indexes = members.objects<IndexEntry>("indexes", [](Members& entry) {
    return IndexEntry{entry.required("name"), entry.required("term")};
  });
  content.links = members.objects<Link>("links", [](Members& link) {
    return Link{link.required("bucket"), link.required("key"), link.required("tag", "")};
  });
  return content;
}

Object read_object(Members& members, bool has_siblings) {
  Object object;
  for (const JsonNode* entry : members.list("clock")) object.clock.latest.push_back(members.dot(entry));
  std::ranges::sort(object.clock.latest);
  std::uint64_t without_dot = 0;
  const auto read_sibling = [&](Members& fields) {
    const JsonNode* dot = fields.take("dot");
    Sibling sibling{.dot = object.clock.latest.empty() ? Dot{kNoActor, ++without_dot} : fields.dot(dot),
                    .written = fields.time("written").value_or(WallTime()),
                    .expires = fields.time("expires"),
                    .kind = Sibling::kind_of(fields.flag("deleted"))};
    const bool lost = fields.flag("lost");
    sibling.content = read_content(fields, !sibling.is_deleted() && !lost);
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
  std::string problem;
  Members members(json->root(), problem);
  Line line;
  line.key.bucket.type = members.required("type", defaults.type.value_or(std::string(kDefaultType)));
  line.key.bucket.name = members.required("bucket", defaults.bucket);
  line.key.name = members.required("key");
  line.object = read_object(members, json->root().find("siblings") != nullptr);
  line.properties = {members.properties("type_props"), members.properties("props").value_or(Properties())};
  members.finish();
  if (!problem.empty()) return Error{ErrorCode::invalid, problem};
  line.has_clock = line.object.siblings.front().dot.actor != kNoActor;
  return line;
}

}  // namespace kindred::snapshot
