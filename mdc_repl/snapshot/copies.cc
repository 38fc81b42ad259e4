#include "mdc_repl/snapshot/copies.h"

#include "node/cluster/stored_properties.h"
#include "node/peer/rpc.h"
#include "node/shard.h"
#include "node/shard_parts.h"

namespace kindred::snapshot {
namespace {

// Counted for each row, so that a page of tiny ones does not hold up the loop that merges it.
constexpr std::size_t kRowOverhead = 128;

// Goes no further than `listing.reached`, and lowers that if the budget runs out first.
Status list_table(Cursor& cursor, Table table, const ListCopies& request, const ClusterView& view,
                  CopyListing& listing) {
  const std::string prefix = RowName(table).tail(request.prefix);
  std::size_t bytes = 0;
  // The internal type sorts first. Were its jobs in a snapshot, a restore would deliver them again.
  const std::string past_internal = end_of(RowName(table).part(kInternalType).tail());
  cursor.seek(std::max({prefix, past_internal, RowName(table).tail(request.after) + '\0'}));
  for (; cursor.within(prefix); cursor.next()) {
    const std::string_view name = cursor.row().substr(1);
    if (listing.reached && name > *listing.reached) break;
    const ObjectKey key = RowParts(name).key();
    const Result<ObjectValue> value = codec::decode<ObjectValue>(cursor.value());
    if (!value) return Error{ErrorCode::damaged, "the stored copy of " + describe(key) + " is malformed"};

    const std::span<const Seat> owners = view.config->placement.owners(key.bucket, view.config->arc_of(key));
    const bool stray = std::ranges::find(owners, view.seat) == owners.end();
    if (stray || !request.strays_only) {
      listing.copies.push_back({std::string(name), value->header.version.digest, table == Table::live,
                                std::string(stray || view.is_first_up_among(owners) ? value->object : "")});
    }
    bytes += name.size() + cursor.value().size() + kRowOverhead;
    if (bytes < request.budget_bytes) continue;
    listing.reached = name;
    break;
  }
  return Ok{};
}

void list_copies(ShardParts& shard, const ListCopies& request, const Callback<CopyListing>& reply) {
  Store& store = *shard.store;
  if (store.halted()) return reply(*store.halted());
  if (request.strays_only && shard.refiler.groups_are_right() && shard.releaser.strays() == 0) {
    return reply(CopyListing{});
  }
  const auto walk = [request, view = *shard.context.view,
                     unfilled = store.state().unfilled](Cursor& cursor) -> Result<CopyListing> {
    CopyListing listing{.unfilled = unfilled};
    for (const Table table : {Table::live, Table::dead}) {
      if (const Status listed = list_table(cursor, table, request, view, listing); !listed) return listed.error();
    }
    return listing;
  };
  store.database().scan<CopyListing>(walk, reply);
}

}  // namespace

void serve_copy_listings(Shard& shard) {
  const auto throttle = std::make_shared<Throttle>(shard.context(), 0);
  shard.context().rpc.serve<ListCopies>(
      [&shard, throttle](NodeId, ListCopies request, const Callback<CopyListing>& reply) {
        request.budget_bytes = throttle->step(request.budget_bytes);
        throttle->when_paid([&shard, request, reply] { list_copies(shard.parts(), request, reply); });
        if (!request.strays_only) throttle->spend(request.budget_bytes);
      });
}

}  // namespace kindred::snapshot
