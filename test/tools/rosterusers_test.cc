#include "tools/roster_import/rosterusers.h"

#include <catch2/catch.hpp>

namespace kindred {
namespace {

const std::string kHeader = "username\tjid\tnick\tsubscription\task\taskmessage\tcreated_at\n";

Rosterusers read(const std::string& text, const RosterusersOptions& options = {}) {
  auto file = read_rosterusers(text, options);
  if (!file) FAIL(file.error().message);
  return *std::move(file);
}

std::string refusal(const std::string& text) { return read_rosterusers(text, {}).error().message; }

std::string row(const std::string& nick, const std::string& date = "") {
  return "ann\tbob@x\t" + nick + "\tB\tN\t\t" + date + "\n";
}

std::string nick_in(const std::string& rows) { return read(kHeader + rows).rosters.at("ann").at(0).nick; }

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
  const Rosterusers file = read(text);
  CHECK(file.bad_rows.empty());
  CHECK(file.rosters.at("ann") == expected);
}

TEST_CASE("quotes and backslashes mean what the file's writer meant") {
  CHECK(nick_in(row("\"Ace\"")) == "\"Ace\"");
  CHECK(nick_in(row("\"Ace") + row("King\"")) == "\"Ace");
  CHECK(nick_in(row("a\\tb\\\\")) == "a\tb\\");
  CHECK(nick_in(row("\\o/ \\n")) == "\\o/ \\n");
  CHECK(nick_in(row("NULL")).empty());
  CHECK(read(kHeader + row("\"A, B\""), {.format = TableFormat::spreadsheet}).rosters.at("ann")[0].nick == "A, B");
}

TEST_CASE("bad rows are reported by line, and the others are kept") {
  const Rosterusers file = read(
      "title\nusername,jid,nick,subscription,created_at\nann,a@x,\"two\nlines\",B,\nann,b@x,,Q,\n\nann,@x,,B,\n"
      "ann,c@x\n,d@x,,B,\nann,e@x,,B,2023-02-30\nann,f@x,Zo\xeb,B,\nann,g@x,\"open,B,\nann,h@x,,B,,more\nann,i@x,,B\n");
  std::vector<std::size_t> lines;
  for (const BadRow& bad : file.bad_rows) lines.push_back(bad.line);
  CHECK(lines == std::vector<std::size_t>{5, 7, 8, 9, 10, 11, 12, 13});
  CHECK(file.good_rows == 2);
}

TEST_CASE("numbers are read as spreadsheets write them, unless that has lost something") {
  const std::string header = "username,jid,subscription,priority\n";
  for (const std::string cell : {"-30", "-30.0", "-3E+01", "\u221230"}) {
    CHECK(read(header + "1001,b@x,B," + cell).rosters.at("1001").at(0).priority == -30);
  }
  for (const std::string line : {"a,b@x,B,1.000", "a,b@x,B,1.5", "a,b@x,B,inf", "a,b@x,B,nan", "1.23457E+11,b@x,B,1"}) {
    CHECK(read(header + line).bad_rows.size() == 1);
  }
}

TEST_CASE("the fence around a pasted table is no row") {
  CHECK(read("```tsv\n" + kHeader + row("Bob") + "```\n").bad_rows.empty());
}

TEST_CASE("a file that could be read in two ways is refused with the way out") {
  CHECK_THAT(refusal(kHeader + row("", "01/02/2024")), Catch::Contains("line 2") && Catch::Contains("--date-order"));
  CHECK_THAT(refusal("username,jid,subscription,server_host\na,b@x,B,x\na,b@x,B,y\n"), Catch::Contains("--host"));
  CHECK_THAT(refusal("ann\tbob@x\tB\n"), Catch::Contains("header"));
  CHECK(read(kHeader + row("", "01/02/2024") + row("", "12/25/2023")).rosters.at("ann")[0].created_at ==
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
