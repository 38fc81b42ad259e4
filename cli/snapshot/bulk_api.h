#pragma once

#include <set>

#include "cli/node_api.h"
#include "mdc_repl/snapshot/catalog.h"
#include "mdc_repl/snapshot/messages.h"

namespace kindred::snapshot {

// A cluster's objects in bulk, through one node. Calls that fail for a passing reason are tried again for a few
// seconds. Any thread may use it.
class BulkApi {
 public:
  explicit BulkApi(const Arguments& arguments) : node_(arguments) {}

  Result<Catalog> catalog() const;

  // The same, once the node is able to read the scope. One that has been down or cut off may lack bucket types and
  // properties until then.
  Result<Catalog> catalog_for_reading(const Scope& scope) const;

  Status inherit_marks(const InheritMarks& request) const;
  Result<EntryPage> read(const ReadEntries& request) const;
  Result<std::vector<EntryOutcome>> write(const WriteEntries& request) const;

  // Visits each key in order, while the next page is fetched. Returns the members that were absent for some of it.
  Result<std::set<std::string>> for_each(const Scope& scope, const EntryVisitor& visit) const;

 private:
  template <typename Request>
  Result<typename Request::Reply> call(const Request& request) const;

  Result<WriteEntries::Reply> write_in_parts(const WriteEntries& request) const;

  NodeApi node_;
};

// This host's time. It may be wrong, so it must not decide alone that a key has expired.
[[nodiscard]] WallTime host_time();

// Says on stderr what a read without these members holds. Nothing if there are none.
void warn_of_absent(const std::set<std::string>& members);

// What --type, --bucket and --key choose. A bucket with no type is in `default`.
[[nodiscard]] Scope scope_in(const Arguments& arguments);

}  // namespace kindred::snapshot
