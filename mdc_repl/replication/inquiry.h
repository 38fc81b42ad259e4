#pragma once

#include "mdc_repl/replication/border.h"
#include "mdc_repl/replication/horizon.h"
#include "node/repair/settlement.h"

// How a cluster that wants to remove tombstones hears from all the clusters that an old value could come from: its
// neighbours, theirs, and so on. Each answers for itself and passes the question on.
namespace kindred::replication {

// A cluster's place among the others. A round counts only if none has changed since it began.
struct Standing {
  std::uint64_t config_version = 0;
  std::vector<ClusterId> neighbours;
  std::vector<ClusterId> destinations;

  bool operator==(const Standing&) const = default;
};

using Survey = std::map<ClusterId, Standing>;

enum class InquiryStep : std::uint8_t {
  survey,   // Give your standing.
  examine,  // Where the asker's writes arrive, every owner must have the tombstones. Elsewhere none may have the keys.
  report_strays,  // As collect_stray_reports().
  remove,         // Where the asker's writes arrive.
};

struct Findings {
  Survey survey;
  std::vector<std::uint32_t> deferred;  // Positions among the keys.
  StrayReport report;
};

struct Inquiry {
  static constexpr MessageKind kKind{73};
  using Reply = Findings;

  InquiryStep step{};
  ClusterId asker{};
  std::vector<ClusterId> visited;  // Or about to be.
  Survey survey;
  std::vector<DeadKey> keys;
  std::vector<std::vector<Dot>> dots;  // Of each key's tombstones.
  Removal removal;                     // For the last step.

  [[nodiscard]] bool well_formed() const { return step <= InquiryStep::remove && keys.size() == dots.size(); }
};

// Does this cluster's part, unless it is the asker, and has the neighbours that were not visited yet do theirs.
void inquire(Border& border, Inquiry inquiry, const Callback<Findings>& done);

// Makes the shard answer inquiries, and look at its store for them.
void serve_inquiries(Border& border, Store& store);

}  // namespace kindred::replication
