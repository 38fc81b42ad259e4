#include "chat/mailbox.h"
#include "chat/message.h"
#include "chat/privacy.h"
#include "test/chat/support.h"

namespace kindred::chat {
namespace {

Privacy with_default(const std::vector<PrivacyRule>& rules) {
  Privacy privacy;
  must(privacy.set_list("main", rules, second(0)));
  must(privacy.set_default("main", second(0)));
  return Privacy(stored(kPrivacyFormat, privacy.document()));
}

bool reaches(const Privacy& privacy, const std::string& other, Traffic traffic = Traffic::message,
             const std::optional<Contact>& contact = {}) {
  return privacy.allows({"me@chat.example/pc", other, traffic}, contact);
}

std::string ids(const Mailbox& mailbox, WallTime now) {
  std::string all;
  for (const OfflineMessage& message : mailbox.waiting(now)) all += message.id;
  return all;
}

TEST_CASE("the first privacy rule that matches decides, in ascending order, and no match allows") {
  const Privacy privacy = with_default({{20, false, Subject::jid, "spam.example"},
                                        {10, true, Subject::jid, "pal@spam.example"},
                                        {5, false, Subject::jid, "pal@spam.example/bot"}});
  CHECK_FALSE(reaches(privacy, "any@spam.example/pc"));
  CHECK(reaches(privacy, "pal@spam.example/pc"));
  CHECK_FALSE(reaches(privacy, "pal@spam.example/bot"));
  CHECK(reaches(privacy, "any@chat.example"));
}

TEST_CASE("a privacy rule covers the traffic that it names, and never the player or their server") {
  const Privacy some = with_default({{1, false, Subject::everyone, "", {Traffic::message, Traffic::presence_out}}});
  CHECK_FALSE(reaches(some, "a@b", Traffic::presence_out));
  CHECK((reaches(some, "a@b", Traffic::presence_in) && reaches(some, "a@b", Traffic::other_out)));
  const Privacy all = with_default({{1, false}});
  CHECK_FALSE(reaches(all, "a@chat.example", Traffic::other_out));
  CHECK((reaches(all, "me@chat.example/phone") && reaches(all, "chat.example")));
}

TEST_CASE("a rule that is not understood permits nothing and denies everything") {
  const std::string odd = GENERATE(R"("traffic":"video")", R"("traffic":["message"])", R"("type":"guild")",
                                   R"("value":"pal@b")", R"("type":"jid","value":"a@b","traffic":"video,voice")");
  const auto first = [&](const std::string& action, const std::string& otherwise) {
    return Privacy(must(from_json(
        kPrivacyFormat, R"({"default":"l","val":[{"id":"1","list":"l","order":1,"action":")" + action + "\"," + odd +
                            R"(},{"id":"2","list":"l","order":2,"action":")" + otherwise + "\"}]}")));
  };
  CAPTURE(odd);
  CHECK_FALSE(reaches(first("allow", "deny"), "a@b"));
  CHECK_FALSE(reaches(first("deny", "allow"), "a@b"));
  CHECK(code_of(Privacy().set_list("l", std::vector<PrivacyRule>{{1, true, Subject::everyone, "pal@b"}}, second(0))) ==
        ErrorCode::invalid);
}

TEST_CASE("group and subscription rules go by the roster, where a stranger has none") {
  const Privacy privacy = with_default({{1, true, Subject::group, "Duo"}, {2, false, Subject::subscription, "none"}});
  CHECK(privacy.needs_roster({}));
  CHECK_FALSE(privacy.needs_roster({.active_list = "other"}));
  CHECK_FALSE(reaches(privacy, "a@b"));
  CHECK(reaches(privacy, "a@b", Traffic::message, Contact{.group = "Duo"}));
  CHECK(reaches(privacy, "a@b", Traffic::message, Contact{.subscription = kFriends}));
}

TEST_CASE("a block made without a read stands before every list, until it is lifted") {
  Privacy unread;
  must(unread.block("troll@b", second(1)));
  Privacy privacy(merged(with_default({{0, true}}).document(), unread.document()));
  CHECK_FALSE(reaches(privacy, "troll@b/pc"));
  CHECK_FALSE(privacy.allows({"me@c", "troll@b", Traffic::iq, "other"}, {}));
  CHECK(privacy.blocked() == std::vector<std::string>{"troll@b"});
  must(privacy.unblock("troll@b", second(-5)));
  CHECK(reaches(Privacy(merged(privacy.document(), unread.document())), "troll@b"));
}

TEST_CASE("JIDs match whatever the case of their local part and domain, and resources only as they are") {
  const Privacy privacy = with_default({{1, false, Subject::jid, "Zoë@B"},
                                        {2, false, Subject::jid, "a@b/Bot"},
                                        {3, false, Subject::jid, "SPAM.example."}});
  for (const std::string jid : {"ZOË@b/pc", "zoe\u0308@b.", "A@B/Bot", "x@spam.EXAMPLE"})
    CHECK_FALSE(reaches(privacy, jid));
  for (const std::string jid : {"zoe@b", "a@b/bot"}) CHECK(reaches(privacy, jid));
}

TEST_CASE("an unblock made without a read lifts a block that is spelled otherwise") {
  const Document block = must(from_json(
      kPrivacyFormat, R"({"ts":5,"val":[{"id":"0::jid::Troll@B","list":"","type":"jid","value":"Troll@B"}]})"));
  CHECK_FALSE(reaches(Privacy(block), "troll@b"));
  Privacy unread;
  must(unread.unblock("TROLL@b", second(1)));
  CHECK(Privacy(merged(block, unread.document())).blocked().empty());
}

TEST_CASE("messages that were appended at once with one id are both kept, whichever is acknowledged") {
  Mailbox one;
  Mailbox other;
  must(one.append({"m", "a@b", "2", second(0)}, 9));
  must(other.append({"m", "z@b", "1", second(1)}, 9));
  const bool acknowledged = GENERATE(false, true);
  if (acknowledged) must(one.acknowledge("m", second(2)));
  Document both = one.document();
  Document reversed = other.document();
  merge_into(kMailboxFormat, both, other.document());
  merge_into(kMailboxFormat, reversed, one.document());
  CHECK(both == reversed);
  merge_into(kMailboxFormat, both, one.document());
  CHECK(stored(kMailboxFormat, both) == reversed);
  std::string seen;
  for (const OfflineMessage& message : Mailbox(both).waiting(second(3))) seen += message.from + message.stanza;
  CHECK(seen == (acknowledged ? "z@b1" : "a@b2z@b1"));
}

TEST_CASE("a privacy list is replaced whole, and the default cannot be removed") {
  Privacy privacy = with_default({{1, false}, {2, true, Subject::group, "Duo"}});
  const std::vector<PrivacyRule> next = {{7, true}};
  must(privacy.set_list("main", next, second(1)));
  CHECK(privacy.lists().at("main") == next);
  CHECK(code_of(privacy.set_list("main", std::vector<PrivacyRule>{{1}, {1, true}}, second(2))) == ErrorCode::invalid);
  CHECK(code_of(privacy.set_default("other", second(2))) == ErrorCode::not_found);
  CHECK(code_of(privacy.remove_list("main", second(2))) == ErrorCode::conflict);
  must(privacy.set_default("", second(2)));
  must(privacy.remove_list("main", second(2)));
  CHECK(privacy.lists().empty());
}

TEST_CASE("messages wait in order of arrival, even from a server with a slow clock") {
  Mailbox mailbox;
  must(mailbox.append({"z", "a@b", "1", second(10)}, 100));
  must(mailbox.append({"y", "a@b", "2", second(0)}, 100));
  must(mailbox.append({"z", "a@b", "1", second(30)}, 100));
  CHECK(ids(Mailbox(stored(kMailboxFormat, mailbox.document())), second(40)) == "zy");
}

TEST_CASE("an acknowledged message never returns, even if it is appended again later without a read") {
  Mailbox mailbox;
  must(mailbox.acknowledge("m", second(0)));
  Mailbox late;
  must(late.append({"m", "a@b", "1", second(100)}, 100));
  CHECK(ids(Mailbox(merged(mailbox.document(), late.document())), second(101)).empty());
}

TEST_CASE("the quota refuses the new message, and an expired one makes room") {
  Mailbox mailbox;
  must(mailbox.append({"a", "a@b", "1", second(0), second(10)}, 2));
  must(mailbox.append({"b", "a@b", "2", second(1)}, 2));
  CHECK(code_of(mailbox.append({"c", "a@b", "3", second(9)}, 2)) == ErrorCode::too_large);
  CHECK(mailbox.append({"b", "a@b", "2", second(9)}, 2).ok());
  must(mailbox.append({"c", "a@b", "3", second(10)}, 2));
  CHECK(ids(mailbox, second(10)) == "bc");
  mailbox.remove_expired(second(10));
  CHECK(mailbox.document().count() == 2);
}

TEST_CASE("ids rise when the clock goes back or a millisecond overflows, and keys sort as ids do") {
  IdMaker maker(7);
  MessageId last = maker.next(second(0));
  CHECK(time_of(last) == second(0));
  for (int i = 0; i < 5000; ++i) {
    const MessageId id = maker.next(second(-1));
    if (id <= last || key_of(id) <= key_of(last) || id_in_key(key_of(id)) != id) FAIL(i);
    last = id;
  }
  CHECK(IdMaker(8).next(second(0)) != IdMaker(7).next(second(0)));
  CHECK_FALSE(id_in_key("0001-x").has_value());
}

TEST_CASE("a window is ten days, and its keys share their prefix") {
  const auto prefix = [](MessageId id) { return key_of(id).substr(0, kWindowPrefix); };
  const MessageId first = first_in_window(first_id_at(second(0)));
  const MessageId next{static_cast<std::uint64_t>(last_in_window(first)) + 1};
  CHECK(time_of(next) - time_of(first) == std::chrono::days(10));
  CHECK(prefix(first) == prefix(last_in_window(first)));
  CHECK(prefix(first) < prefix(next));
  CHECK(last_in_window(MessageId{UINT64_MAX}) == MessageId{UINT64_MAX});
}

TEST_CASE("a post that is repeated late undoes no edit") {
  const MessageId id = first_id_at(second(0));
  Document edited = must(new_message(id, "ann", "zzz"));
  CHECK_FALSE(message_from(id, edited).edited.has_value());
  must(edit_message(edited, "aaa", second(-9)));
  const Message message = message_from(id, merged(must(new_message(id, "ann", "zzz")), edited));
  CHECK((message.text == "aaa" && message.author == "ann" && message.edited.has_value()));
}

}  // namespace
}  // namespace kindred::chat
