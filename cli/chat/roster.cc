#include <fmt/core.h>

#include "base/ascii.h"
#include "cli/chat/session.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "client/roster_store.h"

namespace kindred {
namespace {

using client::Client;
using client::RosterStore;

RosterStore store_for(Client& client, const Arguments& arguments) {
  chat::RosterRules rules;
  if (arguments.given("--max-contacts")) rules.max_contacts = arguments.count("--max-contacts");
  return {client, bucket_of(arguments), rules, {.on_damage = warn_of_damage}};
}

Outcome show_roster(Client& client, const Arguments& arguments) {
  RosterStore store = store_for(client, arguments);
  if (Status named = check_bucket_name(store.documents()); !named) return named;
  const auto roster = store.load(arguments.text("PLAYER"));
  if (!roster) return roster.error();
  const std::string val = roster->contacts_json();
  if (arguments.given("--json")) {
    fmt::print("{}\n", val);
    return Ok{};
  }
  const auto contacts = Json::parse(val);
  if (!contacts) return contacts.error();
  if (contacts->items().empty()) fmt::print(stderr, "The roster is empty.\n");
  return print_rows(arguments, contacts->items(),
                    {"jid", "nick", "sub", "ask", "groups", "approved", "priority", "created_at", "note", "askm"});
}

Outcome show_version(Client& client, const Arguments& arguments) {
  RosterStore store = store_for(client, arguments);
  if (Status named = check_bucket_name(store.documents()); !named) return named;
  const auto roster = store.load(arguments.text("PLAYER"));
  if (!roster) return roster.error();
  return print_answer(arguments, Json(Json::Object{{"version", roster->version()}}),
                      [](const Json& answer) { fmt::print("{}\n", answer["version"].text()); });
}

Outcome invite(Client& client, const Arguments& arguments) {
  return report_change(arguments, store_for(client, arguments)
                                      .invite_with_stanza(arguments.text("PLAYER"), arguments.text("JID"),
                                                          arguments.find("--message").value_or(""),
                                                          arguments.find("--stanza").value_or("")));
}

Outcome accept(Client& client, const Arguments& arguments) {
  return report_change(arguments, store_for(client, arguments).accept(arguments.text("PLAYER"), arguments.text("JID")));
}

Outcome remove_contact(Client& client, const Arguments& arguments) {
  RosterStore store = store_for(client, arguments);
  if (Status named = require_used_bucket(store.documents()); !named) return named;
  return report_change(arguments, store.remove(arguments.text("PLAYER"), arguments.text("JID")));
}

std::vector<std::string> groups_in(const Arguments& arguments, const std::string& option) {
  if (!arguments.given(option)) return {};
  const std::vector<std::string_view> names = split(arguments.text(option), "\n");
  return {names.begin(), names.end()};
}

Outcome change_fields(Client& client, const Arguments& arguments, bool create) {
  chat::ContactEdit edit{.nick = arguments.find("--nick"),
                         .note = arguments.find("--note"),
                         .add_groups = groups_in(arguments, "--add-group"),
                         .remove_groups = groups_in(arguments, "--remove-group")};
  if (arguments.given("--group")) edit.groups = groups_in(arguments, "--group");
  if (arguments.given("--approved")) edit.approved = arguments.text("--approved") == "true";
  if (arguments.given("--priority") && !(edit.priority = parse_integer<std::int64_t>(arguments.text("--priority")))) {
    return WrongUsage{"--priority takes a whole number"};
  }
  if (!create && edit == chat::ContactEdit()) {
    return WrongUsage{"give --nick, --note, --group, --add-group, --remove-group, --approved or --priority"};
  }
  RosterStore store = store_for(client, arguments);
  const std::string& player = arguments.text("PLAYER");
  const std::string& jid = arguments.text("JID");
  return report_change(arguments, create ? store.add(player, jid, edit) : store.edit(player, jid, edit));
}

Outcome stanza(Client& client, const Arguments& arguments) {
  using chat::Stanza;
  const std::map<std::string, Stanza> kinds = {{"subscribe", Stanza::subscribe},
                                               {"subscribed", Stanza::subscribed},
                                               {"unsubscribe", Stanza::unsubscribe},
                                               {"unsubscribed", Stanza::unsubscribed}};
  const auto direction = arguments.text("DIRECTION") == "sent" ? chat::Direction::sent : chat::Direction::received;
  return report_change(arguments, store_for(client, arguments)
                                      .apply(arguments.text("PLAYER"), arguments.text("JID"), direction,
                                             kinds.at(arguments.text("STANZA"))));
}

Outcome befriend(Client& client, const Arguments& arguments) {
  const auto player = [&](const std::string& name) {
    return client::Player{arguments.text(name), arguments.text(name) + "@" + arguments.text("--domain")};
  };
  return report_change(arguments, store_for(client, arguments).befriend(player("PLAYER"), player("OTHER")));
}

}  // namespace

void add_roster(Commands& commands) {
  const Option jid{"JID", "The contact, such as sum42@chat.example"};
  const Option limit{"--max-contacts", "The roster's size limit", OptionKind::count,
                     std::to_string(chat::RosterRules().max_contacts)};
  const std::vector<Option> fields = {
      jid,
      {"--nick", "The player's name for the contact"},
      {"--note", "The player's note"},
      {"--group", "Replaces its groups; repeat it for several, or give '' for none", OptionKind::lines},
      {"--add-group", "A group for it to join; may be repeated", OptionKind::lines},
      {"--remove-group", "A group for it to leave; may be repeated", OptionKind::lines},
      {.name = "--approved", .help = "Whether an invitation from it is granted at once", .choices = {"true", "false"}},
      {"--priority", "A whole number"}};
  std::vector<Option> fields_and_limit = fields;
  fields_and_limit.push_back(limit);
  const auto add = [&](const std::string& name, std::string summary, const std::string& example,
                       std::vector<Option> options, ChatAction action) {
    commands.push_back({"roster " + name, std::move(summary),
                        "kindred roster " + name + " sum1234 " + example + "--bucket NA1_roster",
                        for_a_player(std::move(options)), with_client(std::move(action))});
  };
  commands.push_back({"roster", "Show and change friends lists", "kindred roster show sum1234 --bucket NA1_roster"});
  add("show", "List a player's contacts and invitations, merging siblings", "", {}, show_roster);
  add("version", "Print the roster's version, which changes whenever its contacts do", "", {}, show_version);
  add("invite", "Record that JID has invited PLAYER", "sum42@chat.example ",
      {jid,
       {"--message", "What JID wrote with the invitation"},
       {"--stanza", "Its whole stanza, kept while it waits"},
       limit},
      invite);
  add("accept", "Record that PLAYER grants JID's invitation", "sum42@chat.example ", {jid}, accept);
  add("remove", "Take a contact or an invitation off the roster", "sum42@chat.example ", {jid}, remove_contact);
  add("set", "Change a contact's nick, note, groups, approval or priority", "sum42@chat.example --nick Jungler ",
      fields, [](Client& client, const Arguments& arguments) { return change_fields(client, arguments, false); });
  add("add", "Add a contact with no subscription", "sum42@chat.example --group Duo ", fields_and_limit,
      [](Client& client, const Arguments& arguments) { return change_fields(client, arguments, true); });
  add("stanza", "Record a presence stanza that PLAYER sent or received", "sum42@chat.example sent subscribe ",
      {jid,
       {.name = "DIRECTION", .help = "As PLAYER sees it", .choices = {"sent", "received"}},
       {.name = "STANZA", .help = "Its type", .choices = {"subscribe", "subscribed", "unsubscribe", "unsubscribed"}},
       limit},
      stanza);
  add("befriend", "Make two players friends, on both their rosters; safe to repeat", "sum42 --domain chat.example ",
      {{"OTHER", "The other player's key"},
       {.name = "--domain", .help = "Of both players' JIDs", .required = true},
       limit},
      befriend);
  add_roster_import(commands);
  add_init(commands, chat::kRosterFormat);
}

}  // namespace kindred
