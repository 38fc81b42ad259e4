#include "tools/riak_import/pass.h"

#include <fmt/core.h>

#include <atomic>
#include <thread>

#include "base/thread_pool.h"

namespace kindred::riak_import {
namespace {

constexpr Duration kReportInterval = std::chrono::seconds(5);

class Pass {
 public:
  Pass(const std::string& name, const PassOptions& options, Worklist& list, const Visit& visit)
      : name_(name), options_(options), list_(list), visit_(visit) {}

  Result<Tally> run() {
    Status status = parallel_for(options_.jobs, options_.jobs, [this](std::size_t job) {
      Sides sides = options_.sides(job);
      Status worked = work(sides);
      if (!worked) stopped_ = true;
      return worked;
    });
    if (status) status = list_.close();
    if (!status) return status.error();
    return list_.tally();
  }

 private:
  Status work(Sides& sides) {
    while (true) {
      const Result<std::optional<Worklist::Ticket>> ticket = list_.take();
      if (!ticket) return ticket.error();
      if (!*ticket) return Ok{};
      Tally tally;
      for (const std::string& name : (*ticket)->batch.keys) {
        if (stopped_) return Ok{};
        if (Status visited = visit(sides, {(*ticket)->batch.bucket, name}, tally); !visited) return visited;
      }
      const Result<Tally> so_far = list_.finish(**ticket, tally);
      if (!so_far) return so_far.error();
      report(*so_far);
    }
  }

  Status visit(Sides& sides, const ObjectKey& key, Tally& tally) {
    std::this_thread::sleep_until(next_turn());
    const Result<bool> changed = visit_(sides, key);
    if (!changed && (changed.error().code == ErrorCode::unavailable || changed.error().code == ErrorCode::forbidden)) {
      return Error{changed.error().code, fmt::format("{}: {}; run the same command again to go on from here",
                                                     describe(key), changed.error().message)};
    }
    if (!changed) fmt::print(stderr, "{}: {}\n", describe(key), changed.error().message);
    tally.add({.done = 1, .changed = changed && *changed, .failed = !changed});
    return Ok{};
  }

  Instant next_turn() {
    if (options_.keys_per_second == 0) return {};
    const std::lock_guard lock(mutex_);
    last_turn_ = std::max(last_turn_ + Duration(1'000'000 / options_.keys_per_second), client::from_now());
    return last_turn_;
  }

  void report(const Tally& so_far) {
    const std::lock_guard lock(mutex_);
    if (client::from_now() < next_report_) return;
    next_report_ = client::from_now(kReportInterval);
    fmt::print(stderr, "{}: {} of {} keys\n", name_, so_far.done, list_.key_count());
  }

  const std::string& name_;
  const PassOptions& options_;
  Worklist& list_;
  const Visit& visit_;
  std::atomic<bool> stopped_ = false;
  std::mutex mutex_;
  Instant last_turn_{};
  Instant next_report_ = client::from_now(kReportInterval);
};

}  // namespace

Result<Tally> run_pass(const std::string& name, const PassOptions& options, Worklist& list, const Visit& visit) {
  return Pass(name, options, list, visit).run();
}

}  // namespace kindred::riak_import
