#pragma once

#include "mdc_repl/replication/removal_marks.h"
#include "mdc_repl/snapshot/catalog.h"
#include "mdc_repl/snapshot/messages.h"
#include "ring/quorum.h"

namespace kindred {
class Service;
struct ClusterView;
}  // namespace kindred

// How a node answers the requests of messages.h. It keeps nothing between them.
namespace kindred::snapshot {

void answer(Service& service, GetCatalog request, const Callback<Catalog>& done);
void answer(Service& service, const InheritMarks& request, const Callback<Ok>& done);

// A page merges every copy on every member that is up. It fails if, for some key, so few owners answer that a write
// which a majority acknowledged could be missed.
void answer(Service& service, ReadEntries request, const Callback<EntryPage>& done);

// An entry that can never be written is refused on its own. Trouble in the cluster fails the whole batch.
void answer(Service& service, WriteEntries request, const Callback<std::vector<EntryOutcome>>& done);

// The smallest read quorum that overlaps every majority of a key's owners.
[[nodiscard]] std::uint32_t owners_to_hear(const ClusterView& view, std::uint32_t copies);

}  // namespace kindred::snapshot
