#include "mdc_repl/snapshot/copies.h"

#include "node/extension.h"

namespace kindred::snapshot {
namespace {

Async<CopyListing> list_page(ExtensionShard shard, Throttle& throttle, CopyRange range) {
  range.budget_bytes = throttle.step(range.budget_bytes);
  Async<Ok> turn = throttle.wait();
  if (!range.strays_only) throttle.spend(range.budget_bytes);
  co_await std::move(turn);
  const bool no_strays = shard.reindexer.groups_are_right() && shard.stray_cleaner.strays() == 0;
  if (range.strays_only && no_strays && !shard.store.halted()) co_return CopyListing{};
  co_return co_await list_copies(*shard.context.view, shard.store, std::move(range));
}

}  // namespace

void serve_copy_listings(const ExtensionPoints& node) {
  for (const ExtensionShard& shard : node.shards) {
    const auto throttle = std::make_shared<Throttle>(shard.context, 0);
    shard.context.rpc.serve<ListCopies>(
        [shard, throttle](NodeId, const ListCopies& request, Callback<CopyListing> reply) {
          list_page(shard, *throttle, {request.prefix, request.after, request.budget_bytes, request.strays_only})
              .then(std::move(reply));
        });
  }
}

}  // namespace kindred::snapshot
