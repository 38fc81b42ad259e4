#pragma once

#include <future>
#include <set>

#include "mdc_repl/snapshot/catalog.h"
#include "mdc_repl/snapshot/messages.h"
#include "mdc_repl/snapshot/property_plan.h"

namespace kindred::snapshot {

class Writer;

// A cluster, as snapshots, restores and imports use it. Each call waits for its answer. The command line implements
// this over HTTP, and the simulator by calling a node.
class BulkClient {
 public:
  virtual ~BulkClient() = default;

  virtual Result<Catalog> catalog() const = 0;
  virtual Result<EntryPage> read(const ReadEntries& request) const = 0;
  virtual Result<std::vector<EntryOutcome>> write(const WriteEntries& request) const = 0;  // One for each entry.
  virtual Status inherit_marks(const InheritMarks& request) const = 0;
  virtual Status change_properties(const PropertyStep& step) const = 0;

  // std::launch::async if several threads may call at once, and otherwise std::launch::deferred.
  [[nodiscard]] virtual std::launch launch_policy() const = 0;
};

// The catalog, once the node is able to read the scope. One that has been down or cut off may lack bucket types and
// properties until then.
Result<Catalog> catalog_for_reading(const BulkClient& cluster, const Scope& scope);

// Visits each key in order, while the next page is fetched.
Result<Gaps> for_each_entry(const BulkClient& cluster, const Scope& scope, const EntryVisitor& visit);

// Writes a snapshot of the whole cluster.
Result<Gaps> save(const BulkClient& cluster, Writer& writer, const std::function<void()>& on_key);

}  // namespace kindred::snapshot
