#include <array>
#include <random>

#include "chat/archive.h"
#include "chat/gzip.h"
#include "chat/mailbox.h"
#include "chat/message.h"
#include "chat/privacy.h"
#include "test/chat/support.h"

namespace kindred::chat {
namespace {

constexpr unsigned kSeeds = 120;

// Few names and few times, so that changes collide and clocks tie or run backwards.
class Dice {
 public:
  explicit Dice(unsigned seed) : random_(seed) {}
  unsigned below(unsigned count) { return random_() % count; }
  std::string word() { return std::array{"", "a", "b", "**Default"}[below(4)]; }
  std::string name() { return "p" + std::to_string(below(3)); }
  std::string jid() { return name() + "@x"; }
  WallTime time() { return second(below(20)); }
  std::string micros() { return std::to_string(time().time_since_epoch().count()); }

 private:
  std::mt19937 random_;
};

// A change may well be refused, as an edit of a missing contact is.
Document change_roster(Document document, Dice& dice) {
  Roster roster(std::move(document), {.pre_approval = true});
  const unsigned kind = dice.below(12);
  if (kind == 0) std::ignore = roster.add(dice.jid(), {.nick = dice.word()}, dice.time());
  if (kind == 1) std::ignore = roster.edit(dice.jid(), {.group = dice.word(), .priority = dice.below(2)}, dice.time());
  if (kind == 2) std::ignore = roster.edit(dice.jid(), {.nick = dice.word(), .note = dice.word()}, dice.time());
  if (kind == 3) std::ignore = roster.remove(dice.jid(), dice.time());
  if (kind == 4) std::ignore = roster.befriend(dice.jid(), dice.time());
  if (kind == 5) std::ignore = roster.edit(dice.jid(), {.groups = {{dice.word(), dice.name()}}}, dice.time());
  if (kind == 6) {
    std::ignore = roster.add(dice.jid(), {.add_groups = {dice.name()}, .remove_groups = {dice.word()}}, dice.time());
  }
  if (kind == 7) std::ignore = roster.edit(dice.jid(), {.approved = dice.below(2) == 0}, dice.time());
  if (kind > 7) {
    std::ignore =
        roster.apply(dice.jid(), Direction(dice.below(2)), Stanza(dice.below(6) % 4), dice.time(), "hi", dice.word());
  }
  return std::move(roster).document();
}

Document change_privacy(Document document, Dice& dice) {
  Privacy privacy(std::move(document));
  const std::array rules = {PrivacyRule{dice.below(2), dice.below(2) == 0, Subject::jid, dice.jid()},
                            PrivacyRule{2, dice.below(2) == 0, Subject::group, dice.word(), {Traffic(dice.below(4))}}};
  const unsigned kind = dice.below(5);
  if (kind == 0) std::ignore = privacy.block(dice.jid(), dice.time());
  if (kind == 1) std::ignore = privacy.unblock(dice.jid(), dice.time());
  if (kind == 2) std::ignore = privacy.set_list(dice.word(), rules, dice.time());
  if (kind == 3) std::ignore = privacy.remove_list(dice.word(), dice.time());
  if (kind == 4) std::ignore = privacy.set_default(dice.word(), dice.time());
  return std::move(privacy).document();
}

Document change_mailbox(Document document, Dice& dice) {
  Mailbox mailbox(std::move(document));
  const unsigned kind = dice.below(5);
  if (kind == 0) std::ignore = mailbox.acknowledge(dice.name(), dice.time());
  if (kind == 1) mailbox.remove_expired(dice.time());
  if (kind > 1) {
    std::ignore = mailbox.append({dice.name() + dice.word(), dice.jid(), "hi", dice.time(), dice.time()}, 4);
  }
  return std::move(mailbox).document();
}

Document change_message(Document document, Dice& dice) {
  if (document.members.empty()) return must(new_message(first_id_at(second(5)), "ann", "hello"));
  must(edit_message(document, dice.word(), dice.time()));
  return document;
}

Document change_archive_head(Document document, Dice& dice) {
  ArchiveHead head(std::move(document));
  const std::vector<ArchiveEntry> waiting = head.waiting();
  const unsigned kind = dice.below(7);
  if (kind == 0) head.raise_floor(position_at(dice.time()), dice.time());
  if (kind == 1) head.take_lease(dice.name(), dice.time());
  if (kind == 2 && !waiting.empty()) head.release({waiting.front().position}, dice.time());
  if (kind > 2) {
    head.add({head.next_position(dice.time(), dice.time(), dice.below(2)), dice.name(), dice.jid(), "hi", kind > 4});
  }
  return std::move(head).document();
}

// Three servers that change their copies and now and then hear from each other.
std::array<Document, 3> histories(Document (*change)(Document, Dice&), Dice& dice) {
  std::array<Document, 3> copies;
  for (int step = 0; step < 30; ++step) {
    Document& copy = copies.at(dice.below(3));
    copy = dice.below(4) == 0 ? merged(copy, copies.at(dice.below(3))) : change(copy, dice);
  }
  return copies;
}

// A document as the old writers left it: no stamps, and a log that has not been folded.
std::string unfolded_json(Dice& dice) {
  const auto item = [&] {
    return R"({"jid":")" + dice.jid() + R"(","nick":")" + dice.word() + R"(","sub":")" +
           std::array{"none", "to", "both"}[dice.below(3)] + R"(","x)" + dice.word() + R"(":[1]})";
  };
  std::string log;
  for (unsigned count = dice.below(7); count > 0; --count) {
    const std::string who = R"([")" + dice.name() + R"(","x",")";
    const std::array records = {R"("add","val":)" + item(), R"("del","val":)" + who + R"("])",
                                R"("change_ask","val":)" + who + std::array{"in", "out", "none"}[dice.below(3)] + "\"]",
                                R"("poke","val":)" + item()};
    log += R"({"ts":)" + dice.micros() + R"(,"type":)" + records.at(dice.below(4)) + (count > 1 ? "}," : "}");
  }
  return R"({"v":1,"log":[)" + log + R"(],"val":[)" + item() + R"(],"extra":")" + dice.word() + R"(","ts":)" +
         dice.micros() + "}";
}

Document unfolded(Dice& dice) { return must(from_json(kRosterFormat, unfolded_json(dice))); }

void check_laws(const Format& format, const std::array<Document, 3>& copies) {
  const auto& [a, b, c] = copies;
  const auto fold = [&](const Document& document) { return stored(format, document); };
  REQUIRE(fold(a) == a);
  REQUIRE(merged(a, a) == a);
  REQUIRE(merged(a, b) == merged(b, a));
  REQUIRE(merged(fold(merged(a, b)), b) == merged(a, b));
  REQUIRE(merged(fold(merged(a, b)), c) == merged(a, fold(merged(b, c))));
  const std::array bytes = {must(encode(format, a)), must(encode(format, b)), must(encode(format, c))};
  REQUIRE(must(merge_siblings(format, std::vector<std::string_view>(bytes.begin(), bytes.end()))) ==
          merged(merged(a, b), c));
}

TEST_CASE("every kind of document merges commutatively, associatively and idempotently, folded or not") {
  const std::map<std::string, Document (*)(Document, Dice&)> kinds = {{"roster", change_roster},
                                                                      {"privacy", change_privacy},
                                                                      {"offline", change_mailbox},
                                                                      {"message", change_message},
                                                                      {"archive", change_archive_head}};
  for (const auto& [kind, change] : kinds) {
    for (unsigned seed = 0; seed < kSeeds; ++seed) {
      CAPTURE(kind, seed);
      Dice dice(seed);
      check_laws(*format_named(kind), histories(change, dice));
    }
  }
}

TEST_CASE("after any concurrent changes, a contact is in just the groups whose latest change joined it") {
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    Roster first;
    must(first.import({.jid = "p@x", .group = "p0"}));
    std::array copies = {first, first, first};
    GroupSet model = {"p0"};
    for (int step = 1; step <= 30; ++step) {
      Roster& copy = copies.at(dice.below(3));
      if (dice.below(3) == 0) copy = Roster(merged(copy.document(), copies.at(dice.below(3)).document()));
      const GroupSet seen = copy.find("p@x")->groups();
      const std::vector<std::string> wanted = {dice.word(), dice.name()};
      must(copy.edit("p@x", {.groups = wanted}, second(step)));
      GroupSet next(wanted.begin(), wanted.end());
      std::erase_if(next, [](const std::string& group) { return !names_a_group(group); });
      REQUIRE(copy.find("p@x")->groups() == next);
      std::erase_if(model, [&](const std::string& group) { return seen.contains(group) && !next.contains(group); });
      std::ranges::set_difference(next, seen, std::inserter(model, model.end()));
    }
    const Document all = merged(merged(copies[0].document(), copies[1].document()), copies[2].document());
    REQUIRE(Roster(stored(kRosterFormat, all)).find("p@x")->groups() == model);
  }
}

TEST_CASE("the laws hold between rosters with logs and rosters that folded them and moved on") {
  for (unsigned seed = 0; seed < 3 * kSeeds; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    const Document old = unfolded(dice);
    Document moved_on = stored(kRosterFormat, old);
    for (int step = 0; step < 5; ++step) moved_on = change_roster(moved_on, dice);
    REQUIRE(merged(old, moved_on) == moved_on);
    check_laws(kRosterFormat, {old, unfolded(dice), moved_on});
    check_laws(kRosterFormat, {moved_on, unfolded(dice), unfolded(dice)});
  }
}

TEST_CASE("old rosters that repeat an item merge as they do when each is read alone") {
  for (unsigned seed = 0; seed < 3 * kSeeds; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    const std::array bytes = {gzip(unfolded_json(dice)), gzip(unfolded_json(dice))};
    const Document both = must(merge_siblings(kRosterFormat, std::vector<std::string_view>{bytes[0], bytes[1]}));
    REQUIRE(both == merged(must(decode(kRosterFormat, bytes[0])), must(decode(kRosterFormat, bytes[1]))));
    const Document built = Roster(both).document();
    REQUIRE(Roster(stored(kRosterFormat, merged(built, both))).document() == built);
  }
}

TEST_CASE("from any history, no edit outlives a racing removal and mutual invitations both count") {
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    const Document base = histories(change_roster, dice)[0];
    const std::string jid = dice.jid();
    Roster editor(base);
    Roster remover(base);
    std::ignore = editor.edit(jid, {.nick = "late"}, dice.time());
    must(editor.apply(jid, Direction::sent, Stanza::subscribed, dice.time()));
    must(remover.remove(jid, dice.time()));
    Roster one(merged(editor.document(), remover.document()));
    REQUIRE_FALSE(one.find(jid).has_value());

    Roster other = one;
    must(one.apply(jid, Direction::sent, Stanza::subscribe, dice.time()));
    must(other.apply(jid, Direction::received, Stanza::subscribe, dice.time()));
    const Contact contact = *Roster(merged(merged(one.document(), other.document()), editor.document())).find(jid);
    REQUIRE(contact.subscription.ask() == "both");
    REQUIRE(contact.nick.empty());
  }
}

}  // namespace
}  // namespace kindred::chat
