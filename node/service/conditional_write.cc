#include "node/service/conditional_write.h"

#include "node/coordinator/coordinator.h"
#include "node/service/service.h"

namespace kindred {

void write_conditionally(Service& service, ConditionalWrite request, Callback<WriteResult> done) {
  ReadRequest read = std::move(request.read);
  auto write = [&service, request = std::move(request), done = std::move(done)](Result<ReadResult> found) mutable {
    if (!found) return done(found.error());
    const ObjectKey& key = request.write.key;
    if (found->partial) return done(no_owner_answered(key));
    const WallTime now = service.shard().loop.wall_time();
    const ShownObject current = show(key, std::move(found->object), request.keep_siblings, now);
    if (Status holds = check_conditions(request.conditions, key, current); !holds) return done(holds.error());
    service.coordinator().write(std::move(request.write), std::move(done));
  };
  service.coordinator().read(std::move(read), std::move(write));
}

Error no_owner_answered(const ObjectKey& key) {
  return {ErrorCode::unavailable, "no owner of " + describe(key) + " answered; `kindred status` shows which are down"};
}

}  // namespace kindred
