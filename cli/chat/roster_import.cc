#include <fmt/core.h>
#include <iconv.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <iostream>
#include <sstream>

#include "base/text.h"
#include "cli/chat/commands.h"
#include "cli/chat/session.h"
#include "cli/output.h"
#include "client/roster_store.h"
#include "tools/roster_import/rosterusers.h"

namespace kindred {
namespace {

Result<std::string> to_utf8(std::string bytes, const std::string& encoding) {
  constexpr std::size_t kMostGrowth = 4;
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    return Error{ErrorCode::invalid, "the encoding " + quote(encoding) + " is unknown; `iconv -l` lists them"};
  }
  std::string text(bytes.size() * kMostGrowth, '\0');
  char* from = bytes.data();
  char* to = text.data();
  std::size_t unread = bytes.size();
  std::size_t room = text.size();
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  text.resize(text.size() - room);
  if (unread == 0) return text;
  return Error{ErrorCode::invalid,
               fmt::format("line {} is not {}", std::ranges::count(text, '\n') + 1, quote(encoding))};
}

Result<Rosterusers> read_file(const Arguments& arguments) {
  const std::string& path = arguments.text("FILE");
  std::ifstream file(path == "-" ? "/dev/stdin" : path, std::ios::binary);
  if (file.peek(); file.fail()) return Error{ErrorCode::io, std::strerror(errno)};
  std::ostringstream bytes;
  bytes << file.rdbuf();
  Result<std::string> text = std::move(bytes).str();
  if (arguments.given("--encoding")) text = to_utf8(*std::move(text), arguments.text("--encoding"));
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

struct Tally {
  std::atomic<std::size_t> imported = 0;
  std::atomic<std::size_t> left_alone = 0;
  std::atomic<std::size_t> failed_players = 0;
};

// A roster that cannot be changed is reported and passed over, but a cluster that is failing ends the import.
Status store_rosters(const Rosterusers& file, const Arguments& arguments, Tally& tally) {
  auto options = client_options(arguments, true);
  if (!options) return options.error();
  client::Client client(*std::move(options));
  client::RosterStore store(client, bucket_of(arguments), {}, {.on_damage = warn_of_damage});
  std::vector<const decltype(file.rosters)::value_type*> rosters;
  for (const auto& roster : file.rosters) rosters.push_back(&roster);
  const auto import_one = [&](std::size_t number) -> Status {
    const auto& [player, contacts] = *rosters[number];
    const auto added = store.import(player, contacts);
    if (added) {
      tally.imported += *added;
      tally.left_alone += contacts.size() - *added;
      return Ok{};
    }
    const Error& error = added.error();
    if (error.code != ErrorCode::damaged && error.code != ErrorCode::too_large &&
        error.code != ErrorCode::unsupported) {
      return Error{error.code, error.message + "; the import can be run again"};
    }
    fmt::print(stderr, "player {}: {}\n", quote(player), error.message);
    ++tally.failed_players;
    return Ok{};
  };
  if (rosters.empty()) return Ok{};
  // The first goes alone, so that the bucket is set up once and while it is still empty.
  if (Status first = import_one(0); !first) return first;
  return for_each_at_once(rosters.size() - 1, [&](std::size_t number) { return import_one(number + 1); });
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

Status print_tally(const Rosterusers& file, const Tally& tally, const Arguments& arguments) {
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

  Tally tally;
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
