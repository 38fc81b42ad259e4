#include "tools/roster_import/rosterusers.h"

#include <catch2/catch.hpp>
#include <sstream>

#include "chat/calendar.h"
#include "tools/roster_import/table_file.h"

namespace kindred {
namespace {

const std::string kHeader = "username\tjid\tnick\tsubscription\task\taskmessage\tcreated_at\n";

struct FileContents {
  std::vector<chat::Contact> contacts;
  std::vector<std::uint64_t> bad_lines;
};

Result<FileContents> try_read(const std::string& text, const FileOptions& options = {}) {
  std::stringbuf bytes(text);
  const Result<TableFile> file = open_table_file(bytes, RosterTable::users, options);
  if (!file) return file.error();
  FileContents contents;
  std::optional<Columns> columns;
  const Status read = file->rows([&](const TableRow& row) {
    if (!columns) {
      columns.emplace(row.cells);
    } else if (const auto contact = contact_in(row, *columns, file->date_order)) {
      contents.contacts.push_back(*contact);
    } else {
      contents.bad_lines.push_back(row.number);
    }
    return Ok{};
  });
  REQUIRE(read.ok());
  return contents;
}

FileContents read(const std::string& text, const FileOptions& options = {}) {
  auto file = try_read(text, options);
  if (!file) FAIL(file.error().message);
  return *std::move(file);
}

std::string refusal(const std::string& text) {
  const auto file = try_read(text);
  return file ? "none" : file.error().message;
}

std::string row(const std::string& nick, const std::string& date = "") {
  return "ann\tbob@x\t" + nick + "\tB\tN\t\t" + date + "\n";
}

std::string nick_in(const std::string& rows, const FileOptions& options = {}) {
  return read(kHeader + rows, options).contacts.at(0).nick;
}

TEST_CASE("a table reads the same however it was saved") {
  const std::vector<chat::Contact> expected = {{.jid = "bob@x",
                                                .nick = "Zoë, \"B\"",
                                                .subscription = {chat::Wish::pending, chat::Wish::granted},
                                                .ask_message = "a\nb",
                                                .created_at = "2022-03-25 09:00:00"}};
  const std::string text = GENERATE_REF(
      kHeader + "ann\tbob@x\tZoë, \"B\"\tT\tI\ta\\nb\t2022-03-25 09:00:00\n",
      kHeader + "ann\tbob@x\t\"Zoë, \"\"B\"\"\"\tT\tI\t\"a\nb\"\t25/03/2022 09:00",
      "\xEF\xBB\xBFRosters of NA1\r\n\r\nUserName;JID;Nick;Subscription;Ask;Ask Message;Created At;\r\n;;;\r\n"
      "ann;bob@x;\"Zoë, \"\"B\"\"\";t;i;\"a\nb\";25.03.2022 09:00;\r\n\r\n",
      "created_at, ask, subscription, askmessage, nick, jid, username\r"
      "3/25/22 9:00 AM, in, to, \"a\nb\", \"Zoë, \"\"B\"\"\", bob@x, ann\r");
  CAPTURE(text);
  CHECK(read(text).contacts == expected);
}

TEST_CASE("quotes and backslashes mean what the file's writer meant") {
  CHECK(nick_in(row("\"Ace\"")) == "\"Ace\"");
  CHECK(nick_in(row("\"Ace") + row("King\"") + row("a\"b")) == "\"Ace");
  CHECK(nick_in(row("a\\tb\\\\")) == "a\tb\\");
  CHECK(nick_in(row("a\\r\\nb\\\\40")) == "a\r\nb\\40");
  CHECK(nick_in(row("\\o/ \\n")) == "\\o/ \\n");
  CHECK(nick_in(row("\\N")).empty());
  CHECK(nick_in(row("\"A, B\""), {.dialect = Dialect::quoted}) == "A, B");
  CHECK(nick_in(row("C:\\new"), {.dialect = Dialect::plain}) == "C:\\new");
}

TEST_CASE("NULL is a nick, but in a join it is no group") {
  CHECK(nick_in(row("NULL")) == "NULL");
  CHECK(nick_in(row("NULL"), {.null_is_text = false}).empty());
  const std::string join = "username,jid,subscription,grp\nann,a@x,B,NULL\n";
  CHECK(read(join).contacts.at(0).groups().empty());
  CHECK(read(join + "ann,b@x,B,\n").contacts.at(0).group == "NULL");
}

TEST_CASE("whole rows with bad values are reported by line, and the others are kept") {
  const FileContents file = read(
      "title\nusername,jid,nick,subscription,created_at\nann,a@x,\"two\nlines\",B,\nann,b@x,,Q,\n\nann,@x,,B,\n"
      ",d@x,,B,\nann,e@x,,B,2023-02-30\nann,i@x,,B\n");
  CHECK(file.bad_lines == std::vector<std::uint64_t>{5, 7, 8, 9});
  CHECK(file.contacts.size() == 2);
}

TEST_CASE("a file whose rows are not whole is refused") {
  const auto [rows, words] = GENERATE(table<std::string, std::string>({{"ann,c@x\n", "cut a row in two"},
                                                                       {"ann,c@x,B,gg\nwp,\n", "cut a row in two"},
                                                                       {"ann,c@x,B,gg\n,\n", "cut a row in two"},
                                                                       {"ann,c@x,B,g", "ends in the middle"},
                                                                       {"ann,c@x,B,a,b,\n", "it has 6 cells"},
                                                                       {"ann,c@x,B,\"open,\n", "not closed"},
                                                                       {"ann,c@x,B,Zo\xeb,\n", "--encoding"},
                                                                       {"(2 rows)\n", "footer's count"}}));
  CHECK_THAT(refusal("username,jid,subscription,askmessage,nick\nann,a@x,B,,\n" + rows),
             Catch::StartsWith("line 3") && Catch::Contains(words));
}

TEST_CASE("a line break at the end of the last cell is not lost") {
  CHECK_THAT(refusal("username|jid|subscription|askmessage\nann|a@x|B|gg\n\n"), Catch::Contains("cut a row in two"));
}

TEST_CASE("numbers are read as spreadsheets write them, unless that has lost something") {
  const std::string header = "username,jid,subscription,priority\n";
  for (const std::string cell : {"-30", "-30.0", "-3E+01", "\u221230"}) {
    CHECK(read(header + "1001,b@x,B," + cell).contacts.at(0).priority == -30);
  }
  CHECK(read("username,jid,subscription,approved\na,b@x,T,1.0").contacts.at(0).approved);
  for (const std::string line : {"a,b@x,B,1.000", "a,b@x,B,1.5", "a,b@x,B,inf", "a,b@x,B,nan", "1.23457E+11,b@x,B,1"}) {
    CHECK(read(header + line).bad_lines.size() == 1);
  }
}

TEST_CASE("a footer, and the fence around a pasted table, are no rows") {
  const FileContents file = read("```tsv\n" + kHeader + row("Bob") + "(1 row)\n```\n");
  CHECK(file.bad_lines.empty());
  CHECK(file.contacts.size() == 1);
}

TEST_CASE("a file that could be read in two ways is refused with the way out") {
  CHECK_THAT(refusal(kHeader + row("", "01/02/2024")), Catch::Contains("line 2") && Catch::Contains("--date-order"));
  CHECK_THAT(refusal(kHeader + row("\"A, B\"")), Catch::Contains("quotes") && Catch::Contains("--format"));
  CHECK_THAT(refusal(kHeader + row("C:\\bin")), Catch::Contains("backslashes") && Catch::Contains("--format"));
  CHECK_THAT(refusal(kHeader + row("NULL") + row("NULL")), Catch::Contains("--null"));
  CHECK_THAT(refusal("username,jid,subscription,groups\n"), Catch::Contains("a row of its own"));
  CHECK_THAT(refusal("ann\tbob@x\tB\n"), Catch::Contains("header"));
  CHECK(read(kHeader + row("", "01/02/2024") + row("", "12/25/2023")).contacts.at(0).created_at ==
        "2024-01-02 00:00:00");
}

TEST_CASE("dates are read in their usual spellings") {
  for (const char* text : {"2022-03-01 21:05:00", "2022-03-01T21:05:00.123Z", "2022-03-01T23:05:00+02:00",
                           "2022/3/1 21:05", "1.3.2022 21:05", "01/03/22 9:05 pm", "1 March 2022 21:05",
                           "Tue, 01 Mar 2022 21:05:00 GMT", "March 1st, 2022 at 9:05 PM", "01-Mar-22 21:05",
                           "1646168700", "1646168700000", "44621.8784722222", "20220301T210500Z"}) {
    CAPTURE(text);
    CHECK(chat::calendar_text(parse_date(text, DateOrder::day_first).value_or(WallTime())) == "2022-03-01 21:05:00");
  }
  for (const char* text : {"", "soon", "2022", "2022-13-01", "2022-03-01 25:00", "31/04/2022", "2022-03-01 x", "nan"}) {
    CAPTURE(text);
    CHECK_FALSE(parse_date(text, DateOrder::day_first).has_value());
  }
}

}  // namespace
}  // namespace kindred
