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

void count_archive(const Ledger& ledger, const Callback<std::uint64_t>& done) {
  const auto count = std::make_shared<std::uint64_t>(0);
  const auto add_one = [count](JobId, const Callback<Ok>& next) {
    next(++*count < kMostArchivedCounted ? Status(Ok{}) : Error{ErrorCode::too_large, "enough are counted"});
  };
  ledger.for_each<ArchivedJob>(add_one, [count, done](const Status& listed) {
    if (!listed && *count < kMostArchivedCounted) return done(listed.error());
    done(std::min(*count, kMostArchivedCounted));
  });
}

}  // namespace

void count_archives(const Ledger& ledger, Statuses destinations, Callback<Statuses> done) {
  if (destinations.empty()) return done(std::move(destinations));
  const auto counting = std::make_shared<Counting>(Counting{std::move(destinations), std::move(done)});
  const auto count_one = [ledger, counting](std::size_t index, const Callback<Ok>& next) {
    // Without a driver most members may be down, and what this node holds is not the whole archive.
    if (!counting->done || counting->destinations[index].driver.empty()) return next(Ok{});
    count_archive(ledger.of(counting->destinations[index].name), [counting, index, next](Result<std::uint64_t> count) {
      if (count) counting->destinations[index].in_archive = *count;
      next(Ok{});
    });
  };
  ledger.shard().loop.after(kWaitForArchives, [counting] { counting->finish(); });
  for_each_index(counting->destinations.size(), kArchivesAtOnce, count_one,
                 [counting](const Status&) { counting->finish(); });
}

}  // namespace kindred::delivery
