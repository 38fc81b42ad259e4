#include "delivery/archive_counts.h"

#include <utility>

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

Async<Statuses> count_archives(const JobStore& store, Statuses destinations) {
  if (destinations.empty()) return ready<Statuses>(std::move(destinations));
  const auto counting = std::make_shared<Counting>(Counting{std::move(destinations)});
  const auto count_one = [store, counting](std::size_t index) {
    // Without a driver most members may be down, and what this node holds is not the whole archive.
    DestinationStatus& status = counting->destinations[index];
    return !counting->done || status.driver.empty() ? ready<Ok>(Ok{}) : count_archive(store.of(status.name), status);
  };
  return Async<Statuses>([&loop = store.shard().loop, counting, count_one](Callback<Statuses> done) {
    counting->done = std::move(done);
    const auto finish = [counting](const auto&...) { counting->finish(); };
    loop.after(kWaitForArchives, finish);
    for_each_index(counting->destinations.size(), kArchivesAtOnce, count_one).then(finish);
  });
}

}  // namespace kindred::delivery
