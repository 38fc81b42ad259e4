#include <random>

#include "test/chat/support.h"

namespace kindred::chat {
namespace {

constexpr std::string_view kAnn = "ann@chat.example";

Roster sample() { return Roster(must(from_json(kRosterFormat, project_file("test/chat/data/roster.json")))); }

// Through the stored form, and the same in either order.
Roster together(const Roster& one, const Roster& other) {
  const Document left = stored(kRosterFormat, one.document());
  const Document right = stored(kRosterFormat, other.document());
  REQUIRE(merged(left, right) == merged(right, left));
  return Roster(merged(left, right));
}

Roster with_ann() {
  Roster roster;
  must(roster.add(kAnn, {.nick = "Ann", .note = "met in ranked"}, second(0)));
  return roster;
}

// As the old writers left it at time 100.
Roster old_format(const std::string& item, const std::string& log) {
  return Roster(must(from_json(kRosterFormat, R"({"ts":100,"val":[)" + item + R"(],"log":[)" + log + "]}")));
}

Roster asking(const std::string& ask, int time) {
  return old_format(
      "", R"({"type":"change_ask","val":["ann","chat.example",")" + ask + R"("],"ts":)" + std::to_string(time) + "}");
}

std::string words(Subscription state) { return std::string(state.sub()) + "/" + std::string(state.ask()); }

TEST_CASE("the roster format already in use loads, with its log applied") {
  const std::vector<Contact> expected = {
      {"sum100@chat.example", "Mid or feed", "Duo", "from work", 3, kFriends, "", "2022-03-01 09:00:00"},
      {"sum300@chat.example", "Zoë", "**Default", "", 2, {Wish::none, Wish::pending}, "", "2023-11-14 22:15:00"}};
  CHECK(sample().contacts() == expected);
  CHECK(Roster(stored(kRosterFormat, sample().document())).contacts() == expected);
}

TEST_CASE("an add in the log resets the fields that its own document had set, and no others") {
  const Roster reset = old_format(R"({"jid":"ann@chat.example","nick":"Ann","group":"Duo","note":"n","sub":"both"})",
                                  R"({"type":"add","ts":200,"val":{"jid":"ann@chat.example","nick":"","sub":"to"}})");
  const Roster other = old_format(R"({"jid":"ann@chat.example","nick":"Ann","sub":"both","askm":"hi"})", "");
  CHECK(together(reset, other).find(kAnn) ==
        Contact{.jid = std::string(kAnn), .subscription = {Wish::none, Wish::granted}, .ask_message = "hi"});
}

TEST_CASE("a change_ask reaches a contact that only another sibling has") {
  const auto [sub, ask, asked, expected] =
      GENERATE(table<std::string, std::string, std::string, std::string>({{"none", "none", "out", "none/out"},
                                                                          {"none", "out", "none", "none/none"},
                                                                          {"none", "in", "out", "none/both"},
                                                                          {"none", "both", "in", "none/in"},
                                                                          {"to", "none", "both", "to/in"},
                                                                          {"from", "out", "none", "from/none"}}));
  const Roster has = old_format(R"({"jid":"ann@chat.example","sub":")" + sub + R"(","ask":")" + ask + "\"}", "");
  const Roster both = together(has, asking(asked, 200));
  CHECK(words(both.find(kAnn)->subscription) == expected);
  CHECK(together(both, asking(asked, 200)).document() == both.document());
}

TEST_CASE("such a change_ask creates no contact, and loses to whatever came after it") {
  CHECK(asking("in", 200).contacts().empty());
  CHECK(together(with_ann(), asking("in", 200)).find(kAnn)->subscription == Subscription{});

  Roster roster = together(old_format(R"({"jid":"ann@chat.example"})", ""), asking("out", 200));
  roster = together(roster, asking("in", 300));
  CHECK(words(roster.find(kAnn)->subscription) == "none/both");
  must(roster.apply(kAnn, Direction::sent, Stanza::unsubscribe, second(0)));
  CHECK(words(together(roster, asking("out", 200)).find(kAnn)->subscription) == "none/in");
}

TEST_CASE("each stanza moves each of the nine states as RFC 6121 says") {
  // The columns are subscribe, subscribed, unsubscribe and unsubscribed: first sent, then received.
  const std::map<std::string, std::string> table = {
      {"none/none", "none/out none/none none/none none/none none/in none/none none/none none/none"},
      {"none/in", "none/both from/none none/in none/none none/in none/in none/none none/in"},
      {"from/none", "from/out from/none from/none none/none from/none from/none none/none from/none"},
      {"none/out", "none/out none/out none/none none/out none/both to/none none/out none/none"},
      {"none/both", "none/both from/out none/in none/out none/both to/in none/out none/in"},
      {"from/out", "from/out from/out from/none none/out from/out both/none none/out from/none"},
      {"to/none", "to/none to/none none/none to/none to/in to/none to/none none/none"},
      {"to/in", "to/in both/none none/in to/none to/in to/in to/none none/in"},
      {"both/none", "both/none both/none from/none to/none both/none both/none to/none from/none"}};
  for (const auto& [from, expected] : table) {
    const auto state = *Subscription::from_words(from.substr(0, from.find('/')), from.substr(from.find('/') + 1));
    std::string row;
    for (const Direction direction : {Direction::sent, Direction::received}) {
      for (const Stanza stanza : {Stanza::subscribe, Stanza::subscribed, Stanza::unsubscribe, Stanza::unsubscribed}) {
        Roster roster;
        must(roster.import({.jid = std::string(kAnn), .subscription = state}));
        const Transition transition = must(roster.apply(kAnn, direction, stanza, second(1)));
        row += (row.empty() ? "" : " ") + words(transition.after);
        const auto contact = Roster(stored(kRosterFormat, roster.document())).find(kAnn);
        CHECK(contact.has_value() != (from == "none/in" && transition.after == Subscription{}));
        if (contact) CHECK(contact->subscription == transition.after);
      }
    }
    CHECK(row == expected);
  }
}

TEST_CASE("ejabberd's two shortcuts are an option") {
  CHECK(Subscription{Wish::none, Wish::granted}.after(Direction::sent, Stanza::subscribed, true) == kFriends);
  CHECK(Subscription{Wish::granted, Wish::none}.after(Direction::received, Stanza::subscribed, true) == kFriends);
  CHECK(Subscription{}.after(Direction::sent, Stanza::subscribed, true) == Subscription{});
}

TEST_CASE("players who invite each other at once end with ask both") {
  const Roster base = GENERATE(Roster(), with_ann());
  const int skew = GENERATE(-5, 0, 5);
  Roster one = base;
  Roster other = base;
  must(one.apply(kAnn, Direction::sent, Stanza::subscribe, second(10)));
  must(other.apply(kAnn, Direction::received, Stanza::subscribe, second(10 + skew), "duo?"));
  const Contact ann = *together(one, other).find(kAnn);
  CHECK(words(ann.subscription) == "none/both");
  CHECK(ann.ask_message == "duo?");
}

TEST_CASE("an edit that races with a removal brings nothing back, even after a new add") {
  Roster edited = with_ann();
  Roster removed = with_ann();
  must(edited.edit(kAnn, {.nick = "Annie"}, second(GENERATE(5, 10, 50))));
  must(removed.remove(kAnn, second(10)));
  CHECK(together(edited, removed).contacts().empty());

  must(removed.add(kAnn, {.group = "Duo"}, second(20)));
  const Contact ann = *together(edited, removed).find(kAnn);
  CHECK((ann.nick.empty() && ann.note.empty() && ann.group == "Duo"));
}

TEST_CASE("removal wins a tie with an add") {
  Roster removed;
  must(removed.remove(kAnn, second(0)));
  CHECK(together(with_ann(), removed).contacts().empty());
}

TEST_CASE("a slow clock loses nothing") {
  Roster slow = with_ann();
  must(slow.edit(kAnn, {.nick = "A"}, second(-3600)));
  CHECK(together(slow, with_ann()).find(kAnn)->nick == "A");
  must(slow.remove(kAnn, second(-3600)));
  CHECK(together(slow, with_ann()).contacts().empty());
  const Roster gone = slow;
  must(slow.add(kAnn, {}, second(-3600)));
  CHECK(together(slow, gone).find(kAnn).has_value());
}

TEST_CASE("a change stamps only what it alters, and never a default") {
  Roster one = with_ann();
  Roster other = with_ann();
  must(one.edit(kAnn, {.nick = "Annie", .note = ""}, second(1)));
  must(other.edit(kAnn, {.nick = "Ann", .priority = 4}, second(2)));
  Roster unread;
  must(unread.add(kAnn, {.nick = "", .group = "**Default"}, second(3)));
  const Contact ann = *together(together(one, other), unread).find(kAnn);
  CHECK((ann.nick == "Annie" && ann.note.empty() && ann.priority == 4));
}

TEST_CASE("only adds create contacts") {
  Roster roster;
  CHECK(code_of(roster.edit(kAnn, {.nick = "Ann"}, second(0))) == ErrorCode::not_found);
  for (const Stanza stanza : {Stanza::subscribed, Stanza::unsubscribe, Stanza::unsubscribed}) {
    must(roster.apply(kAnn, Direction::received, stanza, second(0)));
  }
  CHECK(roster.document() == Document{});
}

TEST_CASE("a full roster refuses a new contact, but a merge may exceed the limit") {
  Roster full(with_ann().document(), {.max_contacts = 1});
  CHECK(code_of(full.befriend("bob@chat.example", second(1))) == ErrorCode::too_large);
  CHECK(code_of(full.apply("bob@chat.example", Direction::received, Stanza::subscribe, second(1))) ==
        ErrorCode::too_large);
  Roster over(together(full, sample()).document(), {.max_contacts = 1});
  CHECK(over.contacts().size() == 3);
  CHECK(over.befriend(kAnn, second(2)).ok());
}

TEST_CASE("malformed addresses and text that is not UTF-8 are refused") {
  Roster roster;
  for (const std::string& jid : std::vector<std::string>{"", "@b", "a@", "a@b@c", "a@b/phone", "a b@c", "a\xff@b",
                                                         std::string(1024, 'a') + "@b"}) {
    CHECK(code_of(roster.add(jid, {}, second(0))) == ErrorCode::invalid);
  }
  CHECK(code_of(roster.add(kAnn, {.nick = "Zo\xeb"}, second(0))) == ErrorCode::invalid);
  CHECK(roster.document() == Document{});
  CHECK(roster.add(std::string(1023, 'a') + "@b", {}, second(0)).ok());
}

TEST_CASE("an import overrides no change, whether seen, concurrent or forgotten") {
  const Contact row{.jid = std::string(kAnn), .nick = "Old", .subscription = kFriends, .created_at = "2020-01-01"};
  Roster imported;
  CHECK(must(imported.import(row)));
  CHECK_FALSE(must(imported.import(row)));
  CHECK(together(imported, with_ann()).find(kAnn)->nick == "Ann");

  Roster removed;
  must(removed.remove(kAnn, second(0)));
  CHECK(together(imported, removed).contacts().empty());
  Document forgetful = removed.document();
  forgetful.forget_removals_before(second(1));
  CHECK(forgetful.entries.empty());
  CHECK_FALSE(must(Roster(stored(kRosterFormat, forgetful)).import(row)));
}

TEST_CASE("a later import corrects an earlier one, and still overrides no change") {
  Roster first;
  must(first.import({.jid = std::string(kAnn), .nick = "Zoe ?", .note = "old", .ask_message = "cut in"}));
  Roster edited = first;
  must(edited.edit(kAnn, {.note = "mine", .add_groups = {"Mine"}}, second(1)));

  const Contact row{.jid = std::string(kAnn),
                    .nick = "Zoe",
                    .group = "A",
                    .note = "new",
                    .subscription = kFriends,
                    .other_groups = {"B"}};
  Roster again(stored(kRosterFormat, first.document()));
  CHECK(must(again.import(row)));
  CHECK_FALSE(must(again.import({.jid = row.jid, .subscription = kFriends})));
  const Contact merged = *together(Roster(stored(kRosterFormat, again.document())), together(first, edited)).find(kAnn);
  CHECK(merged.nick == "Zoe");
  CHECK(merged.note == "mine");
  CHECK(merged.subscription == kFriends);
  CHECK(merged.groups() == GroupSet{"A", "B", "Mine"});

  CHECK(must(edited.import(row)));
  CHECK_FALSE(must(edited.import(row)));
  CHECK(edited.find(kAnn) == merged);
}

TEST_CASE("after 100,000 changes a roster's size depends only on its contacts and unexpired removals") {
  std::mt19937 random(1);
  const auto jid = [](std::size_t number) { return "sum" + std::to_string(1'000'000 + number) + "@chat.example"; };
  std::vector<std::size_t> friends;
  Roster roster({}, {.max_contacts = SIZE_MAX});
  std::size_t strangers = 0;
  for (; strangers < 300; ++strangers) {
    friends.push_back(strangers);
    must(roster.befriend(jid(strangers), second(0)));
  }
  for (std::int64_t change = 1; change <= 100'000; ++change) {
    const WallTime now = second(change * 600);
    std::size_t& chosen = friends[random() % friends.size()];
    bool done = false;
    if (change % 100 == 0) {
      done = roster.remove(jid(chosen), now) && roster.befriend(jid(chosen = strangers++), now);
    } else {
      done = roster.edit(jid(chosen), {.nick = std::to_string(random() % 9000 + 1000)}, now).ok();
    }
    if (!done) FAIL("change " << change);
    if (change % 20'000 != 0) continue;
    Document document = stored(kRosterFormat, roster.document());
    document.forget_removals_before(now - std::chrono::days(90));
    const std::size_t removals = document.entries.size() - 300;
    CHECK(document.count() == 300);
    CHECK(removals <= 90 * 24 * 6 / 100 + 1);
    CHECK(to_json(kRosterFormat, document).size() < 300 * 200 + removals * 50);
    roster = Roster(document, {.max_contacts = SIZE_MAX});
  }
}

}  // namespace
}  // namespace kindred::chat
