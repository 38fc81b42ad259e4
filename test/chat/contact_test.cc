#include "chat/privacy.h"
#include "test/chat/support.h"

namespace kindred::chat {
namespace {

constexpr std::string_view kBob = "bob@x";

Roster with_bob(const ContactEdit& fields = {}, RosterRules rules = {}) {
  Roster roster({}, rules);
  must(roster.add(kBob, fields, second(0)));
  return roster;
}

Roster edited(Roster roster, const ContactEdit& changes, int time) {
  must(roster.edit(kBob, changes, second(time)));
  return roster;
}

Roster joined(const Roster& one, const Roster& other) {
  return Roster(stored(kRosterFormat, merged(stored(kRosterFormat, one.document()), other.document())));
}

// As release 0.1.0 changes a contact: it stamps the one field, and keeps those that it does not know.
Roster set_by_release(const Roster& roster, std::string_view field, std::string_view text, int time) {
  Document document = roster.document();
  set_text(*document.find(kBob), field, text, document.tick(second(time)));
  return Roster(stored(kRosterFormat, document));
}

Subscription from_bob(Roster& roster, Stanza stanza, int time, std::string_view whole = {}) {
  return must(roster.apply(kBob, Direction::received, stanza, second(time), "", whole)).after;
}

GroupSet groups_in(const Roster& roster) { return roster.find(kBob)->groups(); }

TEST_CASE("changes to different groups merge, and for one group the later wins") {
  Roster imported;
  must(imported.import({.jid = std::string(kBob), .group = "A", .other_groups = {"B"}}));
  const Roster base = GENERATE_COPY(with_bob({.groups = {{"A", "B"}}}), imported);
  const auto both = [&](const ContactEdit& earlier, const ContactEdit& later) {
    return groups_in(joined(edited(base, earlier, 1), edited(base, later, 2)));
  };
  CHECK(both({.add_groups = {"C"}}, {.add_groups = {"D"}}) == GroupSet{"A", "B", "C", "D"});
  CHECK(both({.remove_groups = {"B"}}, {.remove_groups = {"A"}}).empty());
  CHECK(both({.remove_groups = {"A"}}, {.groups = {{"A", "B", "C"}}}) == GroupSet{"B", "C"});
  CHECK(both({.group = "C"}, {.group = "D"}) == GroupSet{"C", "D"});
  CHECK(both({.group = "C"}, {.group = "**Default"}) == GroupSet{"C"});

  const Roster left = edited(edited(base, {.add_groups = {"C"}}, 1), {.remove_groups = {"C"}}, 3);
  CHECK_FALSE(groups_in(joined(left, edited(base, {.add_groups = {"C"}}, 2))).contains("C"));
  CHECK(groups_in(joined(left, edited(base, {.add_groups = {"C"}}, 4))).contains("C"));
}

TEST_CASE("a program that knows one group sees the first, and moves the contact out of that one only") {
  const Roster base = with_bob({.groups = {{"A", "B"}}});
  CHECK(base.document().find(kBob)->text("group") == "A");
  const Roster moved = set_by_release(base, "group", "Z", 1);
  CHECK(groups_in(moved) == GroupSet{"B", "Z"});
  CHECK(groups_in(set_by_release(moved, "group", "A", 2)) == GroupSet{"A", "B"});
  CHECK(groups_in(set_by_release(moved, "group", kDefaultGroup, 2)) == GroupSet{"B"});
  CHECK(groups_in(edited(moved, {.remove_groups = {"Z"}}, 2)) == GroupSet{"B"});
  CHECK(groups_in(joined(moved, edited(base, {.add_groups = {"C"}}, 2))) == GroupSet{"B", "C", "Z"});
}

TEST_CASE("a contact's groups are limited, and those that it has left do not pile up") {
  Roster roster = with_bob();
  std::vector<std::string> names;
  for (int round = 1; round <= 20; ++round) {
    names.clear();
    for (std::size_t group = 0; group < kMaxGroups; ++group) names.push_back(std::to_string(round * 100 + group));
    roster = Roster(stored(kRosterFormat, edited(roster, {.groups = names}, round).document()));
    REQUIRE(groups_in(roster) == GroupSet(names.begin(), names.end()));
  }
  CHECK(code_of(roster.edit(kBob, {.add_groups = {"more"}}, second(30))) == ErrorCode::too_large);
  CHECK(code_of(roster.edit(kBob, {.group = std::string(1024, 'g')}, second(30))) == ErrorCode::too_large);
  CHECK(code_of(roster.edit(kBob, {.group = "\xff"}, second(30))) == ErrorCode::invalid);
}

TEST_CASE("an approval grants one invitation, and ends when it is withdrawn or the subscription changes") {
  Roster roster({}, {.pre_approval = true});
  must(roster.apply(kBob, Direction::sent, Stanza::subscribed, second(0)));
  REQUIRE(roster.find(kBob)->approved);
  const Roster approved = roster;
  CHECK(from_bob(roster, Stanza::subscribe, 1).inbound == Wish::granted);
  from_bob(roster, Stanza::unsubscribe, 2);
  CHECK(from_bob(roster, Stanza::subscribe, 3).inbound == Wish::pending);

  roster = approved;
  must(roster.apply(kBob, Direction::sent, Stanza::unsubscribed, second(1)));
  CHECK(from_bob(roster, Stanza::subscribe, 2).inbound == Wish::pending);

  roster = set_by_release(set_by_release(approved, kInbound, "granted", 1), kInbound, "none", 2);
  CHECK(from_bob(roster, Stanza::subscribe, 3).inbound == Wish::pending);
}

TEST_CASE("an invitation keeps its whole stanza for as long as it waits") {
  Roster roster;
  from_bob(roster, Stanza::subscribe, 0, "<presence type='subscribe'/>");
  CHECK(joined(roster, with_bob()).find(kBob)->ask_stanza == "<presence type='subscribe'/>");
  CHECK(set_by_release(set_by_release(roster, kInbound, "none", 1), kInbound, "pending", 2)
            .find(kBob)
            ->ask_stanza.empty());
  must(roster.apply(kBob, Direction::sent, Stanza::subscribed, second(1)));
  CHECK_THAT(to_json(kRosterFormat, roster.document()), !Catch::Contains("presence"));
  CHECK(code_of(roster.apply("cy@x", Direction::received, Stanza::subscribe, second(2), "",
                             std::string(kLongestAskStanza + 1, 'x'))) == ErrorCode::too_large);
}

TEST_CASE("a contact that the player made stays, and keeps its privacy rules, whatever invitations come and go") {
  Privacy privacy;
  must(privacy.set_list("l", std::vector<PrivacyRule>{{1, false, Subject::group, "Muted"}}, second(0)));
  const bool has_fields = GENERATE(true, false);
  Roster roster = has_fields ? with_bob({.nick = "Bob", .note = "n", .groups = {{"A", "Muted"}}}) : with_bob();
  const Contact made = *roster.find(kBob);
  for (const Direction ending : {Direction::received, Direction::sent}) {
    from_bob(roster, Stanza::subscribe, 1);
    CHECK_FALSE(roster.find(kBob)->hidden());
    CHECK(must(privacy.decide({"me@y", "bob@x/pc", Traffic::message, "l"}, roster)) != has_fields);
    must(roster.apply(kBob, ending, ending == Direction::sent ? Stanza::unsubscribed : Stanza::unsubscribe, second(2)));
    CHECK(roster.find(kBob) == made);
  }
}

TEST_CASE("a former friend who invites again is not hidden, and a stranger is") {
  Roster roster;
  must(roster.import({.jid = std::string(kBob), .subscription = {Wish::granted, Wish::none}}));
  from_bob(roster, Stanza::unsubscribe, 1);
  from_bob(roster, Stanza::subscribe, 2);
  CHECK_FALSE(roster.find(kBob)->hidden());
  must(roster.remove(kBob, second(3)));
  from_bob(roster, Stanza::subscribe, 4);
  CHECK(roster.find(kBob)->hidden());
}

TEST_CASE("adding someone who has sent an invitation outlives its withdrawal on another server") {
  Roster added;
  from_bob(added, Stanza::subscribe, 0);
  Roster withdrawn = added;
  must(added.add(kBob, {.nick = "Bob"}, second(1)));
  from_bob(withdrawn, Stanza::unsubscribe, 2);
  CHECK(withdrawn.contacts().empty());
  const Contact bob = joined(added, withdrawn).find(kBob).value();
  CHECK((bob.nick == "Bob" && bob.subscription == Subscription{}));
}

TEST_CASE("the version changes with every change to the contacts, and with nothing else") {
  const Roster base = with_bob();
  Roster invited = base;
  from_bob(invited, Stanza::subscribe, 1);
  const Roster named = edited(base, {.nick = "B"}, 1);
  const Roster grouped = edited(base, {.group = "G"}, 2);
  std::set<std::string> versions;
  for (const Roster& roster : {Roster(), base, invited, named, grouped, joined(named, grouped),
                               edited(grouped, {.add_groups = {"H"}}, 3), edited(base, {.approved = true}, 1)}) {
    CHECK(versions.insert(roster.version()).second);
  }
  CHECK(joined(named, grouped).version() == joined(grouped, named).version());
  CHECK(edited(named, {.nick = "B"}, 5).version() == named.version());
}

TEST_CASE("a rule for a domain and resource covers that resource of every user, and a group rule needs a group") {
  Privacy privacy;
  must(privacy.block("Spam.example/bot", second(0)));
  CHECK_FALSE(privacy.allows({"me@y", "any@spam.example/bot"}, {}));
  CHECK_FALSE(privacy.allows({"me@y", "spam.example/bot"}, {}));
  CHECK(privacy.allows({"me@y", "any@spam.example/pc"}, {}));
  CHECK(privacy.allows({"me@y", "any@spam.example"}, {}));
  CHECK(code_of(privacy.set_list("l", std::vector<PrivacyRule>{{1, false, Subject::group}}, second(1))) ==
        ErrorCode::invalid);
}

}  // namespace
}  // namespace kindred::chat
