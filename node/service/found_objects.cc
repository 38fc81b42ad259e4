#include "node/service/found_objects.h"

#include "node/runtime/async.h"
#include "node/service/objects.h"
#include "node/service/rows.h"

namespace kindred {
namespace {

constexpr std::size_t kAtOnce = 16;

struct Progress {
  std::vector<ObjectKey> keys;
  std::size_t next = 0;
};

Result<Page<FoundObject>> take_page(Progress& progress, std::vector<Result<GetReply>> replies) {
  Page<FoundObject> page;
  for (Result<GetReply>& reply : replies) {
    if (!reply) return reply.error();
    ObjectKey& key = progress.keys[progress.next++];
    if (reply->object.found()) page.items.push_back({std::move(key), std::move(reply->object)});
  }
  page.last = progress.next == progress.keys.size();
  return page;
}

}  // namespace

Pages<FoundObject> find_objects(Service& service, std::vector<ObjectKey> keys, Duration timeout) {
  const Deadline deadline(service, timeout);
  const auto progress = std::make_shared<Progress>(Progress{std::move(keys)});
  return [&service, deadline, progress](Callback<Page<FoundObject>> done) {
    if (Status in_time = deadline.check(); !in_time) return done(in_time.error());
    gather<GetReply>(
        std::min(kAtOnce, progress->keys.size() - progress->next),
        [&service, progress](std::size_t index, Callback<GetReply> got) {
          get_object(service, {.key = progress->keys[progress->next + index]}, std::move(got));
        },
        [progress, done = std::move(done)](std::vector<Result<GetReply>> replies) {
          done(take_page(*progress, std::move(replies)));
        });
  };
}

}  // namespace kindred
