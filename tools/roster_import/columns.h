#pragma once

#include <array>
#include <optional>

#include "tools/roster_import/table.h"

namespace kindred {

// ejabberd keeps a contact in a row of `rosterusers`, and each of its groups in a row of `rostergroups`.
enum class RosterTable { users, groups };

enum class Column {
  username,
  host,
  jid,
  nick,
  subscription,
  ask,
  ask_message,
  approved,
  created_at,
  group,
  note,
  priority
};

// Those that may hold any text.
inline constexpr std::array kTextColumns = {Column::nick, Column::ask_message, Column::group, Column::note};

// Where the columns are in a table's rows.
class Columns {
 public:
  explicit Columns(const std::vector<std::string>& headings = {});

  [[nodiscard]] bool has(Column column) const { return place_of(column).has_value(); }
  [[nodiscard]] std::optional<std::size_t> place_of(Column column) const {
    return places_[static_cast<std::size_t>(column)];
  }

  // Whether it has the columns that such a table needs, which needed_by() names.
  [[nodiscard]] bool suffice_for(RosterTable table) const;
  [[nodiscard]] static std::string needed_by(RosterTable table);

  // Fails unless they suffice, and each can be read in only one way.
  [[nodiscard]] Status check(RosterTable table) const;

  // Empty if the table or the row lacks it. A word is without padding.
  [[nodiscard]] std::string_view text(const TableRow& row, Column column) const;
  [[nodiscard]] std::string word(const TableRow& row, Column column) const {
    return std::string(unpadded(text(row, column)));
  }

 private:
  std::array<std::optional<std::size_t>, static_cast<std::size_t>(Column::priority) + 1> places_;
  std::string problem_;
};

}  // namespace kindred
