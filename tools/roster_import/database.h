#pragma once

#include <memory>

#include "tools/roster_import/table.h"

namespace kindred {

// A connection to a chat server's SQL database. All its queries see the same moment, and change nothing.
class SqlDatabase {
 public:
  virtual ~SqlDatabase() = default;

  // As a RowSource does, with text in UTF-8 and times in UTC. After a failure the connection is of no more use.
  virtual Status query(const std::string& sql, const RowVisitor& visit) = 0;
};

using OpenedDatabase = Result<std::unique_ptr<SqlDatabase>>;

// A `password` that is not empty overrides the URL's. No error repeats the URL, which may hold one.
OpenedDatabase open_mysql(const std::string& url, const std::string& password);
OpenedDatabase open_postgresql(const std::string& url, const std::string& password);

}  // namespace kindred
