#include "delivery/archive_counts.h"

#include <utility>

#include "node/runtime/async.h"

namespace kindred::delivery {
namespace {

constexpr std::size_t kArchivesAtOnce = 4;
constexpr Duration kWaitForArchives = std::chrono::seconds(1);

struct Counting {
  Statuses destinations;
  Callback<Statuses> done;  // Null once it has been called.

  void finish() {
    if (done) std::exchange(done, nullptr)(destinations);
  }
};

Async<Ok> count_archive(JobStore store, DestinationStatus& status) {
  std::uint64_t count = 0;
  const auto add_one = [&count](JobId) {
    return ready<Ok>(++count < kMostArchivedCounted ? Status(Ok{}) : Error{ErrorCode::too_large, "enough are counted"});
  };
  const Status listed = co_await attempt(store.for_each<ArchivedJob>(add_one));
  if (listed || count >= kMostArchivedCounted) status.in_archive = std::min(count, kMostArchivedCounted);
  co_return Ok{};
}

}  // namespace

void count_archives(const JobStore& store, Statuses destinations, Callback<Statuses> done) {
  if (destinations.empty()) return done(std::move(destinations));
  const auto counting = std::make_shared<Counting>(Counting{std::move(destinations), std::move(done)});
  const auto count_one = [store, counting](std::size_t index, const Callback<Ok>& next) {
    // Without a driver most members may be down, and what this node holds is not the whole archive.
    DestinationStatus& status = counting->destinations[index];
    if (!counting->done || status.driver.empty()) return next(Ok{});
    count_archive(store.of(status.name), status).then(next);
  };
  store.shard().loop.after(kWaitForArchives, [counting] { counting->finish(); });
  for_each_index(counting->destinations.size(), kArchivesAtOnce, count_one,
                 [counting](const Status&) { counting->finish(); });
}

}  // namespace kindred::delivery
