#include "node/service/found_objects.h"

#include "node/runtime/async.h"
#include "node/service/deadline.h"
#include "node/service/objects.h"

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
    if (reply->partial) {
      return Error{ErrorCode::unavailable, "no owner is sure of " + describe(key) + "; `kindred status` says why"};
    }
    if (reply->object.found()) page.items.push_back({std::move(key), std::move(reply->object)});
  }
  page.last = progress.next == progress.keys.size();
  return page;
}

}  // namespace

Pages<FoundObject> find_objects(Service& service, std::vector<ObjectKey> keys, const Deadline& deadline) {
  const auto progress = std::make_shared<Progress>(Progress{std::move(keys)});
  return deadline.limit<FoundObject>([&service, progress](Callback<Page<FoundObject>> done) {
    gather<GetReply>(
        std::min(kAtOnce, progress->keys.size() - progress->next),
        [&service, progress](std::size_t index, Callback<GetReply> got) {
          get_object(service, {.key = progress->keys[progress->next + index]}, std::move(got));
        },
        [progress, done = std::move(done)](std::vector<Result<GetReply>> replies) {
          done(take_page(*progress, std::move(replies)));
        });
  });
}

}  // namespace kindred
