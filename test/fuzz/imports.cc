// The files that `kindred import` and `kindred roster import` read.
#include <sstream>

#include "chat/roster.h"
#include "mdc_repl/snapshot/json_lines.h"
#include "test/fuzz/target.h"
#include "tools/roster_import/rosterusers.h"
#include "tools/roster_import/table_file.h"

namespace kindred::fuzz {
namespace {

void test_json_lines(std::string_view input) {
  const Result<snapshot::Line> line = snapshot::parse_line(std::string(input), {"default", "given"});
  if (!line) return;
  require(line->object.well_formed() && line->object.clock.well_formed(), "an imported object is well formed");
  require(snapshot::parse_line(snapshot::to_line(line->key, line->object, true), {}).ok(),
          "an unzipped export can be imported");
  if (!line->has_clock) return;
  const Result<snapshot::Line> again =
      snapshot::parse_line(snapshot::to_line(line->key, line->object, false, line->properties), {});
  require(again && again->properties.of_type == line->properties.of_type && again->key == line->key &&
              again->object == line->object,
          "an export loses nothing");
}

Seeds json_line_seeds() {
  return {snapshot::to_line(sample_key(), sample_object(), false),
          snapshot::to_line(sample_key(), sample_object(), true),
          R"({"key":"k","value":"v","type_props":{"datatype":"set"},"props":{"r":1}})"};
}

// A dialect that is unknown or one of three, each with a date order that is unknown or one of two.
constexpr std::size_t kRosterChoices = 12;

void test_roster_files(std::string_view input) {
  const std::size_t choice = take_choice(input, kRosterChoices);
  FileOptions options;
  if (choice % 4 > 0) options.dialect = static_cast<Dialect>(choice % 4 - 1);
  if (choice >= 4) options.date_order = static_cast<DateOrder>(choice / 4 - 1);
  std::ignore = parse_date(input, options.date_order.value_or(DateOrder::day_first));
  std::stringbuf text{std::string(input)};
  const Result<TableFile> file = open_table_file(text, RosterTable::users, options);
  if (!file) return;
  std::optional<Columns> columns;
  chat::Roster roster;
  const Status read = file->rows([&](const TableRow& row) {
    if (!columns) {
      columns.emplace(row.cells);
    } else if (const Result<chat::Contact> contact = contact_in(row, *columns, file->date_order)) {
      require(roster.import(*contact).ok(), "a good row fits in a roster");
    }
    return Ok{};
  });
  require(read.ok(), "a file that was accepted can be read to its end");
  const Result<chat::Document> stored =
      chat::from_json(chat::kRosterFormat, chat::to_json(chat::kRosterFormat, roster.document()));
  require(stored && *stored == roster.document(), "an imported roster can be read back");
}

Seeds roster_file_seeds() {
  return {
      with_choice(0,
                  "username\tjid\tnick\tsubscription\task\taskmessage\tserver_host\tcreated_at\n"
                  "ann\tbob@x\tZoë\tT\tI\ta\\nb\tx\t2022-03-25 09:00:00\nann\tcy@x\tNULL\tB\tN\t\\N\tx\t1648198800\n"),
      with_choice(0,
                  "\xEF\xBB\xBFRosters\r\n\r\nUserName;JID;Nick;Subscription;Ask;Created At;\r\n;;;\r\n"
                  "ann;bob@x;\"a \"\"B\"\"\nc\";t;i;25.03.2022 09:00;\r\n"),
      with_choice(8, "created_at, ask, subscription, jid, username\r3/25/22 9:00 AM, in, to, bob@x, ann\r"),
      with_choice(0, "username|jid|subscription|approved|grp\nann|a@x|T|t|A\nann|a@x|N|f|\"B\"\n(2 rows)\n"),
      with_choice(3, "| username | jid | subscription |\n+---+---+---+\n| ann | a@x | B |\n"),
      with_choice(0, "25 March 2022, 9:00:01.5 pm +01:00"),
      with_choice(0, "44645.375")};
}

}  // namespace

const Target kJsonLines{"json_lines", json_line_seeds, test_json_lines};
const Target kRosterFiles{"roster_files", roster_file_seeds, test_roster_files};

}  // namespace kindred::fuzz
