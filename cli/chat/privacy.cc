#include <fmt/core.h>
#include <fmt/format.h>

#include <algorithm>
#include <iostream>
#include <iterator>

#include "base/text.h"
#include "cli/chat/session.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "client/privacy_store.h"

namespace kindred {
namespace {

using chat::PrivacyRule;
using client::Client;
using client::PrivacyStore;

constexpr std::string_view kRuleMembers[] = {"list", "default", "order", "action", "type", "value", "traffic"};

template <typename Enum, std::size_t kCount>
Result<Enum> word_in(const std::string_view (&words)[kCount], const std::string& word) {
  const auto* found = std::ranges::find(words, word);
  if (found != std::end(words)) return static_cast<Enum>(found - words);
  return Error{ErrorCode::invalid, fmt::format("{} is not one of {}", quote(word), fmt::join(words, ", "))};
}

Json row_for(const std::string& list, bool is_default, const PrivacyRule& rule) {
  Json::Array traffic;
  for (const chat::Traffic kind : rule.traffic) traffic.emplace_back(chat::kTrafficWords[static_cast<int>(kind)]);
  return Json::Object{{"list", list},
                      {"default", is_default},
                      {"order", rule.order},
                      {"action", rule.allow ? "allow" : "deny"},
                      {"type", chat::kSubjectWords[static_cast<int>(rule.subject)]},
                      {"value", rule.value},
                      {"traffic", traffic}};
}

Result<PrivacyRule> rule_from(const Json& row) {
  const std::int64_t* order = row["order"].if_integer();
  if (order == nullptr || *order < 0 || *order > UINT32_MAX || (row["action"] != "allow" && row["action"] != "deny") ||
      (row["traffic"] && row["traffic"].if_array() == nullptr)) {
    return Error{ErrorCode::invalid, R"(a rule needs an "order" of 0 or more, an "action" of allow or deny, and any )"
                                     R"("traffic" as an array: )" +
                                         row.dump()};
  }
  // A rule that lost a misspelt member would cover more than was meant.
  for (const auto& [name, value] : *row.if_object()) {
    if (const auto known = word_in<int>(kRuleMembers, name); !known) return known.error();
  }
  if (row["value"] && row["value"].if_string() == nullptr) {
    return Error{ErrorCode::invalid, R"(a rule's "value" must be a string: )" + row.dump()};
  }
  const auto subject = word_in<chat::Subject>(chat::kSubjectWords, row["type"] ? row["type"].text() : "everyone");
  if (!subject) return subject.error();
  PrivacyRule rule{static_cast<std::uint32_t>(*order), row["action"] == "allow", *subject, row["value"].text()};
  for (const Json& word : row["traffic"].items()) {
    const auto traffic = word_in<chat::Traffic>(chat::kTrafficWords, word.text());
    if (!traffic) return traffic.error();
    rule.traffic.insert(*traffic);
  }
  return rule;
}

Outcome show_rules(PrivacyStore& store, const Arguments& arguments) {
  if (Status named = check_bucket_name(store.documents()); !named) return named;
  auto document = store.documents().load_for_certain(arguments.text("PLAYER"));
  if (!document && document.error().code != ErrorCode::invalid) {
    const Error doubt = document.error();
    document = store.documents().load(arguments.text("PLAYER"));
    if (document && doubt.code == ErrorCode::unavailable) {
      fmt::print(stderr, "warning: there may be more rules than these: {}\n", doubt.message);
    }
  }
  if (!document) return document.error();
  const chat::Privacy privacy(*std::move(document));
  Json::Array rows;
  for (const std::string& jid : privacy.blocked()) {
    rows.push_back(row_for("", true, {0, false, chat::Subject::jid, jid}));
  }
  for (const auto& [name, rules] : privacy.lists()) {
    for (const PrivacyRule& rule : rules) rows.push_back(row_for(name, name == privacy.default_list(), rule));
  }
  return print_rows(arguments, rows, {std::begin(kRuleMembers), std::end(kRuleMembers)});
}

Outcome block(PrivacyStore& store, const Arguments& arguments) {
  return report_change(arguments, store.block(arguments.text("PLAYER"), arguments.text("JID")));
}

Outcome unblock(PrivacyStore& store, const Arguments& arguments) {
  if (Status named = require_used_bucket(store.documents()); !named) return named;
  return report_change(arguments, store.unblock(arguments.text("PLAYER"), arguments.text("JID")));
}

Outcome set_list(PrivacyStore& store, const Arguments& arguments) {
  const auto input = Json::parse(std::string(std::istreambuf_iterator<char>(std::cin), {}));
  if (!input) return Error{ErrorCode::invalid, "stdin must be a JSON array of rules: " + input.error().message};
  std::vector<PrivacyRule> rules;
  for (const Json& row : input->items()) {
    auto rule = rule_from(row);
    if (!rule) return rule.error();
    rules.push_back(*std::move(rule));
  }
  return report_change(arguments, store.set_list(arguments.text("PLAYER"), arguments.text("LIST"), rules));
}

Outcome remove_list(PrivacyStore& store, const Arguments& arguments) {
  return report_change(arguments, store.remove_list(arguments.text("PLAYER"), arguments.text("LIST")));
}

Outcome set_default(PrivacyStore& store, const Arguments& arguments) {
  return report_change(arguments, store.set_default(arguments.text("PLAYER"), arguments.text("LIST")));
}

Outcome check(PrivacyStore& store, const Arguments& arguments) {
  const auto traffic = word_in<chat::Traffic>(chat::kTrafficWords, arguments.text("--traffic"));
  if (!traffic) return WrongUsage{traffic.error().message};
  const std::string& player = arguments.text("PLAYER");
  const auto domain = arguments.find("--domain");
  const chat::PrivacyQuestion question{domain ? player + "@" + *domain : "", arguments.text("JID"), *traffic,
                                       arguments.find("--list")};
  const auto roster_bucket = arguments.find("--roster-bucket");
  client::RosterStore rosters(store.documents().cluster(), {arguments.text("--type"), roster_bucket.value_or("")});
  if (roster_bucket) {
    // Even if this player's rules do not need it, since a wrong name would go unnoticed until another player's did.
    if (Status named = rosters.documents().check_bucket(); !named) return named;
  } else {
    const auto privacy = store.load(player);
    if (!privacy) return privacy.error();
    if (privacy->needs_roster(question)) return WrongUsage{"these rules depend on the roster; give --roster-bucket"};
  }
  const auto verdict = store.check(player, question, rosters);
  if (!verdict) return verdict.error();
  const bool allowed = *verdict == PrivacyStore::Verdict::allowed;
  return print_answer(arguments, Json(Json::Object{{"allowed", allowed}}),
                      [allowed](const Json& /*answer*/) { fmt::print("{}\n", allowed ? "allowed" : "denied"); });
}

}  // namespace

void add_privacy(Commands& commands) {
  const Option jid{"JID", "A JID, or a domain for all its users"};
  const auto add = [&](const std::string& name, std::string summary, const std::string& example,
                       std::vector<Option> options, Outcome (*action)(PrivacyStore&, const Arguments&)) {
    commands.push_back({"privacy " + name, std::move(summary),
                        "kindred privacy " + name + " sum1234 " + example + "--bucket NA1_privacy",
                        for_a_player(std::move(options)),
                        with_client([action](Client& client, const Arguments& arguments) {
                          PrivacyStore store(client, bucket_of(arguments), {.on_damage = warn_of_damage});
                          return action(store, arguments);
                        })});
  };
  commands.push_back({"privacy", "Show and change blocks and privacy lists",
                      "kindred privacy block sum1234 troll@chat.example --bucket NA1_privacy"});
  add("show", "List a player's blocks, which have no list name, and then their rules", "", {}, show_rules);
  add("block", "Deny somebody everything, ahead of every list", "troll@chat.example ", {jid}, block);
  add("unblock", "Lift a block", "troll@chat.example ", {jid}, unblock);
  add("set", "Replace a list with the JSON array of rules on stdin, shaped as `show --json` prints them",
      "friends-only < rules.json ", {{"LIST", "Its name"}}, set_list);
  add("remove", "Remove a list that is not the default", "friends-only ", {{"LIST", "Its name"}}, remove_list);
  add("default", "Choose the default list", "friends-only ", {{"LIST", "Its name, or '' for none"}}, set_default);
  add("check", "Say whether JID may reach PLAYER", "sum42@chat.example --roster-bucket NA1_roster ",
      {{"JID", "The sender"},
       {"--traffic", "message, iq, presence-in, presence-out or other-out", OptionKind::text, "message"},
       {"--list", "The active list, in place of the default"},
       {"--domain", "PLAYER's own server, to which no rule applies"},
       {"--roster-bucket", "Needed for rules about groups and subscriptions"}},
      check);
  add_init(commands, chat::kPrivacyFormat);
}

}  // namespace kindred
