#include <fmt/core.h>

#include "chat/calendar.h"
#include "cli/chat/session.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "client/offline_store.h"

namespace kindred {
namespace {

using client::Client;
using client::OfflineStore;

OfflineStore mailboxes_for(Client& client, const Arguments& arguments, const client::OfflineRules& rules = {}) {
  return {client, bucket_of(arguments), rules, {.on_damage = warn_of_damage}};
}

Outcome show_mailbox(Client& client, const Arguments& arguments) {
  OfflineStore store = mailboxes_for(client, arguments);
  if (Status named = check_bucket_name(store.documents()); !named) return named;
  const auto messages = store.fetch(arguments.text("PLAYER"));
  if (!messages) return messages.error();
  Json::Array rows;
  for (const chat::OfflineMessage& message : *messages) {
    rows.emplace_back(Json::Object{{"id", message.id},
                                   {"arrived", chat::calendar_text(message.arrived)},
                                   {"expires", message.expires ? chat::calendar_text(*message.expires) : Json()},
                                   {"from", message.from},
                                   {"stanza", message.stanza}});
  }
  return print_rows(arguments, rows, {"id", "arrived", "expires", "from", "stanza"});
}

Outcome send(Client& client, const Arguments& arguments) {
  client::OfflineRules rules{.quota = arguments.count("--quota")};
  if (arguments.given("--expire-after")) rules.keep_for = arguments.duration("--expire-after");
  const client::Letter letter{arguments.text("FROM"), arguments.text("STANZA"), arguments.find("--id").value_or("")};
  const auto id = mailboxes_for(client, arguments, rules).append(arguments.text("PLAYER"), letter);
  if (!id) return id.error();
  return print_answer(arguments, Json(Json::Object{{"id", *id}}),
                      [](const Json& answer) { fmt::print("{}\n", answer["id"].text()); });
}

Outcome acknowledge(Client& client, const Arguments& arguments) {
  OfflineStore store = mailboxes_for(client, arguments);
  if (Status named = require_used_bucket(store.documents()); !named) return named;
  return report_change(arguments, store.acknowledge(arguments.text("PLAYER"), split_list(arguments.text("IDS"))));
}

}  // namespace

void add_offline(Commands& commands) {
  const std::string example = "kindred offline show sum1234 --bucket NA1_offline";
  commands.push_back({"offline", "Show and change the messages that wait for a player", example});
  commands.push_back({"offline show", "List them in order of arrival, and leave them there", example, for_a_player(),
                      with_client(show_mailbox)});
  commands.push_back(
      {"offline send", "Add one, and print its id",
       "kindred offline send sum1234 sum42@chat.example 'gg' --expire-after 30d --bucket NA1_offline",
       for_a_player({{"FROM", "The sender's JID"},
                     {"STANZA", "The message"},
                     {"--id", "With one, the command is safe to repeat"},
                     {"--quota", "How many may wait", OptionKind::count, std::to_string(client::OfflineRules().quota)},
                     {"--expire-after", "Without it, the message waits for ever", OptionKind::duration}}),
       with_client(send)});
  commands.push_back({"offline ack", "Acknowledge messages, which removes them for good",
                      "kindred offline ack sum1234 4711,4712 --bucket NA1_offline",
                      for_a_player({{"IDS", "Separated by commas"}}), with_client(acknowledge)});
  add_init(commands, chat::kMailboxFormat);
}

}  // namespace kindred
