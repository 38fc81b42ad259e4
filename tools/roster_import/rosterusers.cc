#include "tools/roster_import/rosterusers.h"

#include <charconv>
#include <cmath>
#include <map>

#include "base/ascii.h"
#include "base/text.h"
#include "chat/calendar.h"

namespace kindred {
namespace {

using Words = std::map<std::string, std::string_view, std::less<>>;

const Words kSubLetters = {{"b", "both"}, {"t", "to"}, {"f", "from"}, {"n", "none"}, {"", "none"}};
const Words kAskLetters = {{"b", "both"}, {"i", "in"},   {"o", "out"}, {"n", "none"},
                           {"s", "out"},  {"u", "none"}, {"", "none"}};

std::string translated(const Words& words, const std::string& word) {
  const auto found = words.find(word);
  return found != words.end() ? std::string(found->second) : word;
}

Error invalid(std::string problem) { return {ErrorCode::invalid, std::move(problem)}; }

// Spreadsheets also write 3.0, 3E+00 and a typographic minus. 1.000 is refused, since it may be a thousand.
std::optional<std::int64_t> whole_number(std::string text) {
  constexpr std::string_view kMinus = "\u2212";
  if (text.starts_with(kMinus)) text.replace(0, kMinus.size(), "-");
  if (const auto plain = parse_integer<std::int64_t>(text)) return plain;
  double real = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), real);
  if (error != std::errc() || end != text.data() + text.size() || text.ends_with(".000")) return std::nullopt;
  if (real != std::trunc(real) || std::abs(real) > 0x1p53) return std::nullopt;
  return static_cast<std::int64_t>(real);
}

// MySQL and SQLite write 1 and 0, and PostgreSQL t and f.
std::optional<bool> truth_of(const std::string& text) {
  const std::string word = lower_case(text);
  if (whole_number(word) == 1 || word == "t" || word == "true" || word == "yes") return true;
  if (whole_number(word) == 0 || word == "f" || word == "false" || word == "no" || word.empty()) return false;
  return std::nullopt;
}

}  // namespace

Result<chat::Contact> contact_in(const TableRow& row, const Columns& columns, DateOrder order) {
  const std::string username = columns.word(row, Column::username);
  if (username.empty()) return invalid("it has no username");
  if (username.find("E+") != std::string::npos && whole_number(username)) {
    return invalid("a spreadsheet has rounded the username " + quote(username) + "; load that column as text");
  }
  if (columns.word(row, Column::jid).empty()) return invalid("it has no jid");
  const std::string sub = columns.word(row, Column::subscription);
  const std::string ask = columns.word(row, Column::ask);
  const auto state = chat::Subscription::from_words(translated(kSubLetters, lower_case(sub)),
                                                    translated(kAskLetters, lower_case(ask)));
  if (!state) {
    return invalid("subscription " + quote(sub) + " must be B, T, F or N, and ask " + quote(ask) +
                   " must be N, I, O, B, S or U");
  }
  const std::optional<bool> approved = truth_of(columns.word(row, Column::approved));
  if (!approved) return invalid("approved " + quote(columns.text(row, Column::approved)) + " must be 1 or 0");

  chat::Contact contact{.jid = columns.word(row, Column::jid),
                        .nick = std::string(columns.text(row, Column::nick)),
                        .note = std::string(columns.text(row, Column::note)),
                        .subscription = *state,
                        .ask_message = std::string(columns.text(row, Column::ask_message)),
                        .approved = *approved};
  if (const std::string_view group = columns.text(row, Column::group); !group.empty()) contact.group = group;
  const std::string priority = columns.word(row, Column::priority);
  contact.priority = whole_number(priority);
  if (!priority.empty() && !contact.priority) {
    return invalid("priority " + quote(priority) + " is not a whole number; write it as 1200 or -1");
  }
  if (const std::string date = columns.word(row, Column::created_at);
      !date.empty() && !date.starts_with("0000-00-00")) {
    const auto time = parse_date(date, order);
    if (!time) return invalid("created_at " + quote(date) + " is not a date; write it as 2023-11-14 22:15:00");
    contact.created_at = chat::calendar_text(*time);
  }
  if (Status sound = chat::check_contact(contact); !sound) return sound.error();
  return contact;
}

}  // namespace kindred
