#include <fmt/core.h>

#include "base/text.h"
#include "cli/chat/session.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "tools/roster_import/import.h"

namespace kindred {
namespace {

Result<Rosterusers> read_file(const Arguments& arguments) {
  const Result<std::string> text = read_as_utf8(arguments.text("FILE"), arguments.find("--encoding"));
  if (!text) return text.error();

  RosterusersOptions options{.host = arguments.find("--host")};
  if (const auto format = arguments.find("--format")) {
    options.format = *format == "mysql" ? TableFormat::mysql : TableFormat::spreadsheet;
  }
  if (const auto order = arguments.find("--date-order")) {
    options.date_order = *order == "dmy" ? DateOrder::day_first : DateOrder::month_first;
  }
  return read_rosterusers(*text, options);
}

Status store_rosters(const Rosterusers& file, const Arguments& arguments, RosterTally& tally) {
  auto options = client_options(arguments, true);
  if (!options) return options.error();
  client::Client client(*std::move(options));
  client::RosterStore store(client, bucket_of(arguments), {}, {.on_damage = warn_of_damage});
  return import_rosters(file, store, tally);
}

Status print_contacts(const Rosterusers& file, const Arguments& arguments) {
  Json::Array rows;
  for (const auto& [player, contacts] : file.rosters) {
    for (const chat::Contact& contact : contacts) {
      rows.emplace_back(Json::Object{{"player", player},
                                     {"jid", contact.jid},
                                     {"nick", contact.nick},
                                     {"sub", contact.subscription.sub()},
                                     {"ask", contact.subscription.ask()},
                                     {"created_at", contact.created_at},
                                     {"askm", contact.ask_message},
                                     {"group", contact.group},
                                     {"note", contact.note},
                                     {"priority", contact.priority ? Json(*contact.priority) : Json()}});
    }
  }
  return print_rows(arguments, rows,
                    {"player", "jid", "nick", "sub", "ask", "group", "priority", "created_at", "note", "askm"});
}

Status print_tally(const Rosterusers& file, const RosterTally& tally, const Arguments& arguments) {
  const Json answer = Json::Object{{"players", file.rosters.size()},
                                   {"imported", tally.imported.load()},
                                   {"left_alone", tally.left_alone.load()},
                                   {"bad_rows", file.bad_rows.size()}};
  return print_answer(arguments, answer, [&](const Json& /*answer*/) {
    fmt::print("Imported {} of {}, and left alone {} known already.\n", counted(tally.imported.load(), "contact"),
               counted(file.rosters.size(), "player"), tally.left_alone.load());
  });
}

Outcome import(const Arguments& arguments) {
  const auto file = read_file(arguments);
  if (!file) return Error{file.error().code, quote(arguments.text("FILE")) + ": " + file.error().message};
  if (!file->remark.empty()) fmt::print(stderr, "note: {}\n", file->remark);
  for (const BadRow& row : file->bad_rows) fmt::print(stderr, "line {}: {}\n", row.line, row.problem);

  RosterTally tally;
  Status done =
      arguments.given("--dry-run") ? print_contacts(*file, arguments) : store_rosters(*file, arguments, tally);
  if (done && !arguments.given("--dry-run")) done = print_tally(*file, tally, arguments);
  if (!done || (file->bad_rows.empty() && tally.failed_players == 0)) return done;
  return Error{ErrorCode::invalid,
               fmt::format("{} and {} were skipped; mend them and run the import again",
                           counted(file->bad_rows.size(), "row"), counted(tally.failed_players.load(), "roster"))};
}

}  // namespace

void add_roster_import(Commands& commands) {
  commands.push_back(
      {"roster import", "Load ejabberd's rosterusers table; safe to repeat, and it overrides no change",
       "mysql --batch -e 'SELECT * FROM rosterusers' ejabberd > rosters.tsv\n"
       "kindred roster import rosters.tsv --bucket NA1_roster",
       in_a_bucket({{"FILE", "As `mysql --batch` or a spreadsheet wrote it; - for stdin"},
                    {"--encoding", "If it is not UTF-8: windows-1252, utf-16 or another name that iconv knows"},
                    {.name = "--format",
                     .help = "Who wrote a file with tabs, if that is in doubt",
                     .choices = {"mysql", "spreadsheet"}},
                    {.name = "--date-order",
                     .help = "How to read 01/02/2024, if no date in the file settles it",
                     .choices = {"dmy", "mdy"}},
                    {"--host", "Take only the rows with this server_host"},
                    {"--dry-run", "Print the contacts as they were read, and store nothing", OptionKind::flag}}),
       import});
}

}  // namespace kindred
