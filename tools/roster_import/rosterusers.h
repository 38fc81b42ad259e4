#pragma once

#include "chat/contact.h"
#include "tools/roster_import/columns.h"
#include "tools/roster_import/dates.h"

namespace kindred {

// What one row of ejabberd's `rosterusers` says, with its group if `rostergroups` was joined to it.
Result<chat::Contact> contact_in(const TableRow& row, const Columns& columns, DateOrder order);

}  // namespace kindred
