#include "chat/count_tree.h"
#include "chat/gzip.h"
#include "chat/mailbox.h"
#include "chat/message.h"
#include "chat/privacy.h"
#include "test/chat/support.h"

namespace kindred::chat {
namespace {

// One item of a vector's `changes`.
struct VectorChange {
  const JsonNode& json;

  [[nodiscard]] std::optional<std::string> text_if(std::string_view name) const {
    return json.find(name) != nullptr ? std::optional<std::string>(json.find(name)->text()) : std::nullopt;
  }
  [[nodiscard]] std::string text(std::string_view name) const { return text_if(name).value_or(""); }
  [[nodiscard]] std::int64_t number(std::string_view name) const { return json.find(name)->integer().value(); }
  [[nodiscard]] WallTime time(std::string_view name = "now") const { return WallTime(Duration(number(name))); }
  [[nodiscard]] bool is(std::string_view name) const { return text("change") == name; }

  [[nodiscard]] std::vector<std::string> list(std::string_view name) const {
    std::vector<std::string> items;
    if (json.find(name) == nullptr) return items;
    for (const JsonNode& item : *json.find(name)) items.emplace_back(item.text());
    return items;
  }

  template <typename Enum>
  [[nodiscard]] Enum choice(std::string_view name, std::span<const std::string_view> words) const {
    return Enum(std::ranges::find(words, text(name)) - words.begin());
  }
};

Document changed_roster(Document document, const VectorChange& change) {
  constexpr std::string_view kStanzas[] = {"subscribe", "subscribed", "unsubscribe", "unsubscribed"};
  Roster roster(std::move(document), {.pre_approval = true});
  const std::string jid = change.text("jid");
  ContactEdit edit{.nick = change.text_if("nick"),
                   .note = change.text_if("note"),
                   .add_groups = change.list("add_groups"),
                   .remove_groups = change.list("remove_groups")};
  if (change.text_if("groups")) edit.groups = change.list("groups");
  if (change.text_if("approved")) edit.approved = change.text("approved") == "true";
  if (change.is("add")) must(roster.add(jid, edit, change.time()));
  if (change.is("edit")) must(roster.edit(jid, edit, change.time()));
  if (change.is("remove")) must(roster.remove(jid, change.time()));
  if (change.is("befriend")) must(roster.befriend(jid, change.time()));
  if (change.is("import")) must(roster.import({.jid = jid, .nick = change.text("nick"), .subscription = kFriends}));
  if (change.is("sent") || change.is("received")) {
    must(roster.apply(jid, change.is("sent") ? Direction::sent : Direction::received,
                      change.choice<Stanza>("type", kStanzas), change.time(), change.text("message"),
                      change.text("stanza")));
  }
  return std::move(roster).document();
}

Document changed_privacy(Document document, const VectorChange& change) {
  Privacy privacy(std::move(document));
  if (change.is("block")) must(privacy.block(change.text("jid"), change.time()));
  if (change.is("unblock")) must(privacy.unblock(change.text("jid"), change.time()));
  if (change.is("set_default")) must(privacy.set_default(change.text("list"), change.time()));
  if (change.is("remove_list")) must(privacy.remove_list(change.text("list"), change.time()));
  if (change.is("set_list")) {
    std::vector<PrivacyRule> rules;
    for (const JsonNode& item : *change.json.find("rules")) {
      const VectorChange rule{item};
      rules.push_back({static_cast<std::uint32_t>(rule.number("order")), rule.text("action") == "allow",
                       rule.choice<Subject>("type", kSubjectWords), rule.text("value")});
    }
    must(privacy.set_list(change.text("list"), rules, change.time()));
  }
  return std::move(privacy).document();
}

Document changed_mailbox(Document document, const VectorChange& change) {
  Mailbox mailbox(std::move(document));
  if (change.is("acknowledge")) must(mailbox.acknowledge(change.text("id"), change.time()));
  if (change.is("remove_expired")) mailbox.remove_expired(change.time());
  if (change.is("append")) {
    OfflineMessage message{change.text("id"), change.text("from"), change.text("stanza"), change.time()};
    if (change.text_if("expires")) message.expires = change.time("expires");
    must(mailbox.append(message, 100));
  }
  return std::move(mailbox).document();
}

Document changed_message(Document document, const VectorChange& change) {
  if (change.is("post")) {
    return must(new_message(MessageId{std::stoull(change.text("id"))}, change.text("author"), change.text("text")));
  }
  if (change.is("delete")) return record_of_delete(document, change.time());
  must(edit_message(document, change.text("text"), change.time()));
  return document;
}

Document changed_archive(Document document, const VectorChange& change) {
  const ArchiveEntry given{change.text("position"), change.text("id"), change.text("with"), change.text("stanza")};
  if (change.is("claim")) return IdClaim::of(given).document();
  if (change.is("file")) return document_of(given);
  if (change.is("count")) {
    const std::vector<std::string> positions = change.list("positions");
    CountTrees trees;
    CountTrees::Changes changes;
    trees.provide("", document);
    trees.provide("00", {});
    trees.plan_adding("", {positions.begin(), positions.end()}, changes);
    REQUIRE(trees.take_lacking().empty());
    return changes.grown.back().document;
  }
  ArchiveHead head(std::move(document));
  if (change.is("append")) {
    head.add(
        {head.next_position({}, change.time(), change.number("random")), given.id, given.with, given.stanza, true});
  }
  if (change.is("take_lease")) head.take_lease(change.text("holder"), change.time());
  if (change.is("release")) head.release(change.list("positions"), change.time());
  if (change.is("raise_floor")) head.raise_floor(change.text("floor"), change.time());
  return std::move(head).document();
}

const std::map<std::string_view, Document (*)(Document, const VectorChange&)> kChangers = {
    {"roster", changed_roster},
    {"privacy", changed_privacy},
    {"offline", changed_mailbox},
    {"message", changed_message},
    {"archive", changed_archive}};

Result<Document> merge_in_order(const Format& format, const std::vector<std::string_view>& siblings) {
  if (format.keep_apart == nullptr) return merge_siblings(format, siblings);
  Document document;
  for (const std::string_view sibling : siblings) REQUIRE(merge_into(format, document, must(decode(format, sibling))));
  return document;
}

void check_member(const JsonNode& vector, std::string_view name, const std::string& json) {
  if (vector.find(name) == nullptr) return;
  INFO(name << ": " << json);
  CHECK(must(ParsedJson::parse(json, 64)).root().canonical() == vector.find(name)->canonical());
}

void check_vector(const JsonNode& vector, const Format& format, const Result<Document>& outcome) {
  if (const JsonNode* error = vector.find("error")) {
    CHECK(code_of(outcome) == (error->text() == "unsupported" ? ErrorCode::unsupported : ErrorCode::damaged));
    return;
  }
  Document document = must(outcome);
  REQUIRE((vector.find("merged") != nullptr || vector.find("changed") != nullptr));
  check_member(vector, "merged", to_json(format, document));
  if (const JsonNode* changes = vector.find("changes")) {
    for (const JsonNode& change : *changes) document = kChangers.at(format.kind)(document, {change});
    check_member(vector, "changed", to_json(format, document));
  }
  CHECK(stored(format, document) == document);
  if (&format == &kRosterFormat) check_member(vector, "contacts", Roster(document).contacts_json());
}

TEST_CASE("the published vectors hold in every order of their siblings, and cover every kind") {
  const ParsedJson file = must(ParsedJson::parse(project_file("docs/chat-vectors.json"), 64));
  std::set<const Format*> merged_kinds;
  std::set<const Format*> changed_kinds;
  for (const JsonNode& vector : file.root()) {
    INFO(vector.find("name")->text());
    const Format& format = *format_named(vector.find("kind")->text());
    (vector.find("changes") != nullptr ? changed_kinds : merged_kinds).insert(&format);
    std::vector<std::string> siblings;
    for (const JsonNode& sibling : *vector.find("siblings")) siblings.push_back(gzip(sibling.canonical()));
    std::vector<std::string_view> order(siblings.begin(), siblings.end());
    std::ranges::sort(order);
    do {
      check_vector(vector, format, merge_in_order(format, order));
    } while (std::ranges::next_permutation(order).found);
  }
  CHECK(merged_kinds.size() == all_formats().size());
  CHECK(changed_kinds.size() == all_formats().size());
}

}  // namespace
}  // namespace kindred::chat
