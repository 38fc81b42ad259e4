#include <fmt/core.h>

#include "api/chat/login_parts.h"
#include "api/chat/operation.h"
#include "chat/address.h"
#include "chat/store/privacy_lists.h"

namespace kindred::chat_api {
namespace {

constexpr std::string_view kActionWords[] = {"deny", "allow"};
constexpr std::size_t kLongestListName = 1023;

const Shape& rule_shape() {
  static const Shape shape{
      "PrivacyRule",
      {integer(1, "order", "Rules are tried in ascending order.").between(0, UINT32_MAX).present(),
       text(2, "action", "Either allow or deny.").one_of(kActionWords).required(),
       text(3, "type", "What the value names. Everyone if absent.").one_of(chat::kSubjectWords),
       text(4, "value", "A JID or domain, a group, or the subscription none, to, from or both.").up_to(4 * kKiB),
       text(5, "traffic", "What the rule covers. All traffic if it names none.").one_of(chat::kTrafficWords).list()}};
  return shape;
}

chat::PrivacyRule rule_in(const Json& given) {
  chat::PrivacyRule rule{.order = static_cast<std::uint32_t>(given["order"].count()),
                         .allow = given["action"].text() == "allow",
                         .value = given["value"].text()};
  if (given["type"]) rule.subject = word_in<chat::Subject>(chat::kSubjectWords, given["type"]);
  for (const Json& word : given["traffic"].items())
    rule.traffic.insert(word_in<chat::Traffic>(chat::kTrafficWords, word));
  return rule;
}

Json rule_json(const chat::PrivacyRule& rule) {
  Json::Array traffic;
  for (const chat::Traffic kind : rule.traffic) traffic.emplace_back(chat::kTrafficWords[static_cast<int>(kind)]);
  return Json::Object{{"order", rule.order},
                      {"action", rule.allow ? "allow" : "deny"},
                      {"type", chat::kSubjectWords[static_cast<int>(rule.subject)]},
                      {"value", rule.value},
                      {"traffic", std::move(traffic)}};
}

template <auto kChange>
Async<std::string> change_privacy(Call& call) {
  chat::PrivacyLists lists(call.cluster, call.bucket(), call.options);
  co_await kChange(call, lists);
  co_return std::string(kEmptyReply);
}

Async<Ok> block(Call& call, chat::PrivacyLists& lists) {
  return lists.block(call.player(), call.text("jid"), call.deadline);
}

// A JID that could not be blocked through this API is let through if another writer has blocked it.
Async<Ok> unblock(Call& call, chat::PrivacyLists& lists) {
  const std::string& jid = call.text("jid");
  const Status sound = chat::check_address(jid);
  if (!sound) {
    const Result<chat::Privacy> privacy = co_await attempt(lists.load(call.player(), call.deadline));
    if (!privacy || std::ranges::count(privacy->blocked(), jid) == 0) co_return call.refuse("jid", sound.error());
  }
  co_return co_await lists.unblock(call.player(), jid, call.deadline);
}

Async<Ok> set_list(Call& call, chat::PrivacyLists& lists) {
  std::vector<chat::PrivacyRule> rules;
  for (const Json& given : *call["rules"].if_array()) {
    const chat::PrivacyRule& rule = rules.emplace_back(rule_in(given));
    const Status sound = rule.subject == chat::Subject::jid ? chat::check_address(rule.value) : Ok{};
    if (!sound) co_return call.refuse(fmt::format("rules[{}].value", rules.size() - 1), sound.error());
  }
  co_return co_await lists.set_list(call.player(), call.text("name"), rules, call.deadline);
}

Async<Ok> remove_list(Call& call, chat::PrivacyLists& lists) {
  return lists.remove_list(call.player(), call.text("name"), call.deadline);
}

Async<Ok> set_default(Call& call, chat::PrivacyLists& lists) {
  return lists.set_default(call.player(), call.text("name"), call.deadline);
}

Async<std::string> load_privacy(Call& call) {
  chat::PrivacyLists lists(call.cluster, call.bucket(), call.options);
  const chat::Privacy privacy = co_await lists.load(call.player(), call.deadline);
  co_return privacy_json(privacy).dump();
}

Async<std::string> check_privacy(Call& call) {
  chat::PrivacyLists lists(call.cluster, call.bucket(), call.options);
  chat::Rosters rosters(call.cluster, call.bucket("rosters"), {}, call.options);
  chat::PrivacyQuestion question{
      .player_jid = call.text("player_jid"), .other_jid = call.text("jid"), .active_list = optional_text(call["list"])};
  if (call["traffic"]) question.traffic = word_in<chat::Traffic>(chat::kTrafficWords, call["traffic"]);
  const auto verdict = co_await lists.check(call.player(), question, rosters, call.deadline);
  co_return fmt::format(R"({{"allowed":{}}})", verdict == chat::PrivacyLists::Verdict::allowed);
}

}  // namespace

const Shape& privacy_shape() {
  static const Shape list{"PrivacyList",
                          {text(1, "name", "The list's name.").present(),
                           object(2, "rules", rule_shape(), "In the order in which they are tried.").list().present()}};
  static const Shape shape{
      "Privacy",
      {text(1, "blocked", "JIDs and domains that are denied everything, ahead of every list.").list().present(),
       object(2, "lists", list, "In order of name.").list().present(),
       text(3, "default", "The name of the default list. Empty if there is none.").present()}};
  return shape;
}

Json privacy_json(const chat::Privacy& privacy) {
  const std::vector<std::string> blocked = privacy.blocked();
  Json::Array lists;
  for (const auto& [name, rules] : privacy.lists()) {
    Json::Array shown(rules.size());
    std::ranges::transform(rules, shown.begin(), rule_json);
    lists.emplace_back(Json::Object{{"name", name}, {"rules", std::move(shown)}});
  }
  return Json::Object{{"blocked", Json::Array(blocked.begin(), blocked.end())},
                      {"lists", std::move(lists)},
                      {"default", privacy.default_list()}};
}

void add_privacy_operations(Operations& table) {
  using enum ErrorCode;
  const std::string path = "/chat/privacy/{bucket}/{player}";
  const Fields player = player_fields("privacy");
  const Field jid = text(4, "jid", "A JID, or a domain for all of its users. Its case does not matter.").required();
  const Field name = text(4, "name", "The list's name.").up_to(kLongestListName);
  const auto add = [&](int number, std::string_view title, const std::string& verb, std::string_view summary,
                       const Fields& request, auto run) {
    table.push_back({number,
                     title,
                     "POST",
                     path + verb,
                     summary,
                     Access::write,
                     player + request,
                     {},
                     run,
                     false,
                     kLargestRequest});
  };

  add_bucket_operations(table,
                        {30, "create_privacy_bucket", "check_privacy_bucket", "/chat/privacy/{bucket}", "privacy"});
  table.push_back({32, "load_privacy", "GET", path, "Give a player's blocks and privacy lists, as a majority has them",
                   Access::read, player, privacy_shape().fields, load_privacy});
  add(33, "block", "/block", "Deny somebody everything, ahead of every list", {jid.checked_by(chat::check_address)},
      change_privacy<block>);
  add(34, "unblock", "/unblock", "Lift a block", {jid}, change_privacy<unblock>);
  add(35, "set_privacy_list", "/set-list", "Create or replace a list",
      {name.required(), object(5, "rules", rule_shape(), "At least one, each with an order of its own.")
                            .list()
                            .present()
                            .blamed(invalid)},
      change_privacy<set_list>);
  add(36, "remove_privacy_list", "/remove-list", "Remove a list that is not the default",
      {name.required().blamed(conflict)}, change_privacy<remove_list>);
  add(37, "set_default_list", "/set-default", "Choose the default list, or none with an empty name",
      {name.present().blamed(not_found)}, change_privacy<set_default>);
  table.push_back(
      {38,
       "check_privacy",
       "GET",
       path + "/check",
       "Say whether traffic may pass between the player and a JID",
       Access::read,
       player +
           Fields{
               text(4, "jid", "The other party.").required().checked_by(chat::check_address),
               text(5, "rosters", "The bucket of rosters, for rules about groups and subscriptions.").holding("roster"),
               text(6, "traffic", "What would pass. A message if absent.").one_of(chat::kTrafficWords),
               text(7, "list", "The login's active list, in place of the default.").not_empty().blamed(not_found),
               text(8, "player_jid", "The player's own JID, to whose account and server no rule applies.")
                   .checked_by(chat::check_address)},
       {flag(1, "allowed", "Whether it may pass.").present()},
       check_privacy});
}

}  // namespace kindred::chat_api
