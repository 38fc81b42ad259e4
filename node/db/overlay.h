#pragma once

#include "node/db/row_table.h"

namespace kindred {

// Walks `below` as these rows of the table leave it. The table must outlive the result.
std::unique_ptr<leveldb::Iterator> overlay(const RowTable& table, std::shared_ptr<const RowTable::Order> rows,
                                           std::unique_ptr<leveldb::Iterator> below);

}  // namespace kindred
