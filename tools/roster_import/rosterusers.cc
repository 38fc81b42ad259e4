#include "tools/roster_import/rosterusers.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <set>

#include "base/ascii.h"
#include "base/json_text.h"
#include "base/text.h"

namespace kindred {
namespace {

using Words = std::map<std::string, std::string_view, std::less<>>;

const Words kColumnAliases = {{"user", "username"}, {"sub", "subscription"}, {"askm", "askmessage"},
                              {"nickname", "nick"}, {"grp", "group"},        {"created", "createdat"}};
const Words kSubLetters = {{"b", "both"}, {"t", "to"}, {"f", "from"}, {"n", "none"}};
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

class Columns {
 public:
  explicit Columns(const std::vector<std::string>& names) : count_(names.size()) {
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (!places_.emplace(translated(kColumnAliases, names[i]), i).second && !names[i].empty()) repeated_ = names[i];
    }
  }

  [[nodiscard]] bool has(std::string_view name) const { return places_.contains(name); }
  [[nodiscard]] const std::string& repeated() const { return repeated_; }

  // Empty for a column that is missing, and for SQL's null.
  [[nodiscard]] std::string_view text(const TableRow& row, std::string_view name) const {
    const auto place = places_.find(name);
    if (place == places_.end() || place->second >= row.cells.size()) return {};
    const std::string_view cell = row.cells[place->second];
    return cell == "NULL" || cell == "\\N" ? std::string_view() : cell;
  }
  [[nodiscard]] std::string word(const TableRow& row, std::string_view name) const {
    return std::string(unpadded(text(row, name)));
  }

  // Spreadsheets leave out empty cells at the end of a row, or add some.
  [[nodiscard]] bool fit(const TableRow& row) const {
    const std::size_t needed = std::max(places_.at("subscription"), has("ask") ? places_.at("ask") : 0) + 1;
    return row.cells.size() >= needed &&
           std::all_of(row.cells.begin() + static_cast<std::ptrdiff_t>(std::min(count_, row.cells.size())),
                       row.cells.end(), [](const std::string& cell) { return cell.empty(); });
  }
  [[nodiscard]] std::size_t count() const { return count_; }

 private:
  std::map<std::string, std::size_t, std::less<>> places_;
  std::size_t count_;
  std::string repeated_;
};

// A date such as 25/12/2023 settles it for the whole file.
Result<DateOrder> date_order_of(const std::vector<TableRow>& rows, const Columns& columns) {
  std::set<DateOrder> proven;
  const TableRow* in_doubt = nullptr;
  for (const TableRow& row : rows) {
    const std::string date = columns.word(row, "createdat");
    const auto day_first = parse_date(date, DateOrder::day_first);
    const auto month_first = parse_date(date, DateOrder::month_first);
    if (day_first == month_first) continue;
    if (!day_first || !month_first) {
      proven.insert(day_first ? DateOrder::day_first : DateOrder::month_first);
    } else if (in_doubt == nullptr) {
      in_doubt = &row;
    }
  }
  if (in_doubt == nullptr || proven.size() == 1) return proven.empty() ? DateOrder::day_first : *proven.begin();
  return invalid("line " + std::to_string(in_doubt->line) + ": the date " +
                 quote(columns.word(*in_doubt, "createdat")) +
                 " may have its day or its month first; give --date-order dmy or --date-order mdy");
}

Result<chat::Contact> contact_in(const TableRow& row, const Columns& columns, DateOrder order) {
  if (!row.problem.empty()) return invalid(row.problem);
  if (!columns.fit(row)) {
    return invalid("it has " + std::to_string(row.cells.size()) + " cells and the header has " +
                   std::to_string(columns.count()));
  }
  for (const std::string& cell : row.cells) {
    if (!check_utf8("", cell)) {
      return invalid("it is not UTF-8; name the file's encoding, as in --encoding windows-1252");
    }
  }
  const std::string username = columns.word(row, "username");
  if (username.empty()) return invalid("it has no username");
  if (username.find("E+") != std::string::npos && whole_number(username)) {
    return invalid("a spreadsheet has rounded the username " + quote(username) + "; load that column as text");
  }
  if (columns.word(row, "jid").empty()) return invalid("it has no jid");
  const std::string sub = columns.word(row, "subscription");
  const std::string ask = columns.word(row, "ask");
  const auto state = chat::Subscription::from_words(translated(kSubLetters, column_name(sub)),
                                                    translated(kAskLetters, column_name(ask)));
  if (!state)
    return invalid("subscription " + quote(sub) + " must be B, T, F or N, and ask " + quote(ask) +
                   " must be N, I, O, B, S or U");

  chat::Contact contact{.jid = columns.word(row, "jid"),
                        .nick = std::string(columns.text(row, "nick")),
                        .note = std::string(columns.text(row, "note")),
                        .subscription = *state,
                        .ask_message = std::string(columns.text(row, "askmessage"))};
  if (const std::string_view group = columns.text(row, "group"); !group.empty()) contact.group = group;
  const std::string priority = columns.word(row, "priority");
  contact.priority = whole_number(priority);
  if (!priority.empty() && !contact.priority)
    return invalid("priority " + quote(priority) + " is not a whole number; write it as 1200 or -1");
  if (const std::string date = columns.word(row, "createdat"); !date.empty() && !date.starts_with("0000-00-00")) {
    const auto time = parse_date(date, order);
    if (!time) return invalid("created_at " + quote(date) + " is not a date; write it as 2023-11-14 22:15:00");
    contact.created_at = chat::calendar_text(*time);
  }
  if (Status sound = chat::check_contact(contact); !sound) return sound.error();
  return contact;
}

// Two hosts' players with one name would share a key.
Status keep_one_host(std::vector<TableRow>& rows, const Columns& columns, const std::optional<std::string>& host) {
  if (host && !columns.has("serverhost")) return invalid("--host needs a server_host column");
  std::set<std::string> hosts;
  for (const TableRow& row : rows) {
    if (columns.fit(row)) hosts.insert(columns.word(row, "serverhost"));
  }
  if (host) {
    if (!hosts.contains(*host)) return invalid("no row has the server_host " + quote(*host));
    std::erase_if(rows,
                  [&](const TableRow& row) { return columns.fit(row) && columns.word(row, "serverhost") != *host; });
  } else if (hosts.erase(""); hosts.size() > 1) {
    return invalid("it has rows of several hosts, such as " + quote(*hosts.begin()) + " and " + quote(*hosts.rbegin()) +
                   "; import each into its own bucket with --host");
  }
  return Ok{};
}

}  // namespace

Result<Rosterusers> read_rosterusers(std::string_view text, const RosterusersOptions& options) {
  auto table = read_table(text, options.format, [](const std::vector<std::string>& names) {
    const Columns columns(names);
    return columns.has("username") && columns.has("jid") && columns.has("subscription");
  });
  if (!table) {
    return invalid(table.error().message +
                   " with the columns username, jid and subscription. It must be CSV or tab-separated "
                   "text; if it was saved as \"Unicode text\", give --encoding utf-16");
  }
  const Columns columns(table->columns);
  if (!columns.repeated().empty()) return invalid("its header has the column " + quote(columns.repeated()) + " twice");
  if (Status hosts = keep_one_host(table->rows, columns, options.host); !hosts) return hosts.error();
  const Result<DateOrder> order = options.date_order ? *options.date_order : date_order_of(table->rows, columns);
  if (!order) return order.error();

  Rosterusers result{.remark = table->remark};
  for (TableRow& row : table->rows) {
    if (auto contact = contact_in(row, columns, *order)) {
      result.rosters[columns.word(row, "username")].push_back(*std::move(contact));
      ++result.good_rows;
    } else {
      result.bad_rows.push_back({row.line, contact.error().message});
    }
    row = {};
  }
  for (auto& [player, contacts] : result.rosters) {
    std::ranges::stable_sort(contacts, std::greater(), &chat::Contact::created_at);
  }
  return result;
}

}  // namespace kindred
