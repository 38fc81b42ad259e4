#include <fmt/core.h>

#include "chat/calendar.h"
#include "cli/chat/session.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "client/history_store.h"

namespace kindred {
namespace {

using client::HistoryStore;

chat::MessageId id_in(const Arguments& arguments, const std::string& name) {
  return chat::MessageId{arguments.count(name)};
}

// As a string, because many JSON readers would round it.
std::string text_of(chat::MessageId id) { return std::to_string(static_cast<std::uint64_t>(id)); }

Result<HistoryStore::Page> page_for(HistoryStore& store, const Arguments& arguments) {
  const std::string& channel = arguments.text("CHANNEL");
  const std::size_t count = arguments.count("--limit");
  if (arguments.given("--before")) return store.before(channel, id_in(arguments, "--before"), count);
  if (arguments.given("--after")) return store.after(channel, id_in(arguments, "--after"), count);
  if (arguments.given("--around")) return store.around(channel, id_in(arguments, "--around"), count);
  return store.latest(channel, count);
}

Outcome show_page(HistoryStore& store, const Arguments& arguments) {
  if (arguments.given("--before") + arguments.given("--after") + arguments.given("--around") > 1) {
    return WrongUsage{"give only one of --before, --after and --around"};
  }
  const auto page = page_for(store, arguments);
  if (!page) return page.error();
  Json::Array rows;
  for (const chat::Message& message : *page) {
    rows.emplace_back(Json::Object{{"id", text_of(message.id)},
                                   {"posted", chat::calendar_text(chat::time_of(message.id))},
                                   {"edited", message.edited ? chat::calendar_text(*message.edited) : Json()},
                                   {"author", message.author},
                                   {"text", message.text}});
  }
  return print_rows(arguments, rows, {"id", "posted", "edited", "author", "text"});
}

Outcome post(HistoryStore& store, const Arguments& arguments) {
  if (Status type = ensure_history_type(arguments, arguments.text("--type")); !type) return type;
  const std::string& channel = arguments.text("CHANNEL");
  const std::string& author = arguments.text("AUTHOR");
  const std::string& text = arguments.text("TEXT");
  const auto id = arguments.given("--id") ? id_in(arguments, "--id") : store.post(channel, author, text);
  if (!id) return id.error();
  if (arguments.given("--id")) {
    if (Status posted = store.post_as(channel, *id, author, text); !posted) return posted;
  }
  return print_answer(arguments, Json(Json::Object{{"id", text_of(*id)}}),
                      [](const Json& answer) { fmt::print("{}\n", answer["id"].text()); });
}

Outcome edit(HistoryStore& store, const Arguments& arguments) {
  return report_change(arguments,
                       store.edit(arguments.text("CHANNEL"), id_in(arguments, "ID"), arguments.text("TEXT")));
}

Outcome remove_message(HistoryStore& store, const Arguments& arguments) {
  return report_change(arguments, store.remove(arguments.text("CHANNEL"), id_in(arguments, "ID")));
}

}  // namespace

void add_history(Commands& commands) {
  const Option id{"ID", "The message's id", OptionKind::count};
  const Option text{"TEXT", "What it says"};
  const auto add = [&](const std::string& name, std::string summary, const std::string& example,
                       std::vector<Option> options, Outcome (*action)(HistoryStore&, const Arguments&)) {
    options.insert(options.begin(), {"CHANNEL", "Its name"});
    options.push_back(
        {"--type", "The bucket type that holds channels", OptionKind::text, client::HistoryOptions().type});
    commands.push_back({"history " + name, std::move(summary), "kindred history " + name + " lobby " + example,
                        std::move(options), with_client([action](client::Client& client, const Arguments& arguments) {
                          HistoryStore store(client, {.type = arguments.text("--type"), .on_damage = warn_of_damage});
                          return action(store, arguments);
                        })});
  };
  commands.push_back({"history", "Show and change the messages of a channel", "kindred history show lobby"});
  add("show", "Print a page of messages, oldest first: the latest, unless an id is given", "--limit 20",
      {{"--limit", "How many", OptionKind::count, "50"},
       {"--before", "Those before this id", OptionKind::count},
       {"--after", "Those after this id", OptionKind::count},
       {"--around", "This id and those on both sides", OptionKind::count}},
      show_page);
  add("post", "Add a message and print its id; creates the bucket type if need be", "sum1234 'gl hf'",
      {{"AUTHOR", "Who wrote it"}, text, {"--id", "With one, the command is safe to repeat", OptionKind::count}}, post);
  add("edit", "Replace a message's text", "1586000000000000000 'gg wp'", {id, text}, edit);
  add("delete", "Delete a message for good", "1586000000000000000", {id}, remove_message);
}

}  // namespace kindred
