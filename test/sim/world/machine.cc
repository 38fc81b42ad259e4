#include "test/sim/world/machine.h"

#include <array>
#include <utility>

#include "test/sim/world/failure.h"

namespace kindred::sim {

Machine::Machine(Scheduler& scheduler, Network& network, NodeOptions options, std::uint32_t most_loops,
                 Extension extension)
    : hardware_{.scheduler = scheduler, .network = network, .disk = Disk(scheduler)},
      options_(std::move(options)),
      most_loops_(most_loops),
      folder_id_(name() + " at " + address()),
      extension_(std::move(extension)) {
  disk().set_miss_percent(scheduler.random().pick(std::array{0U, 0U, 5U, 30U, 100U}));
}

Status Machine::start() {
  if (running()) return Ok{};
  note("* starts");
  options_.loops = hardware_.scheduler.random().between(1, most_loops_);
  process_ = std::make_unique<Process>(hardware_, name(), address(), options_.loops, [this] {
    stop(Stop::clean);
    std::ignore = start();  // A node that cannot open stays down, and start() has noted why.
  });
  auto opened = Node::open(options_, *process_, folder_id_);
  if (!opened) {
    note("* cannot start: " + opened.error().message);
    process_.reset();
    disk().mend();
    return opened.error();
  }
  node_ = std::move(*opened);
  if (extension_) extra_parts_ = extension_(*node_, *process_);
  return Ok{};
}

void Machine::stop(Stop how) {
  if (!running()) return;
  note(how == Stop::clean ? "* stops" : how == Stop::kill ? "* is killed" : "* loses power");
  if (how != Stop::clean) disk().halt_now();  // So that destructors save nothing.
  process_->stop();
  extra_parts_.reset();
  node_.reset();
  process_.reset();
  paused_ = false;
  disk().mend();
  disk().lose_unflushed();
  if (how == Stop::power_cut) disk().lose_unsynced();
  fail_unanswered();
}

void Machine::stop_while_writing(Stop how, std::size_t skip) {
  if (!running()) return;
  disk().halt(skip, [this, how] {
    // Before any other event, so that the node cannot act on the failed write.
    hardware_.scheduler.at(Duration::min(), process_->owner(), [this, how] { stop(how); });
  });
}

void Machine::pause() {
  if (!running() || std::exchange(paused_, true)) return;
  note("* is paused");
  hardware_.scheduler.pause(process_->owner());
}

void Machine::resume() {
  if (!std::exchange(paused_, false)) return;
  note("* is resumed");
  hardware_.scheduler.resume(process_->owner());
}

void Machine::post(std::size_t shard, std::function<void(Shard&)> task) {
  if (!running()) return fail_unanswered();
  shard %= node_->shard_count();
  process_->loop(shard).post([&on = node_->shard(shard), task = std::move(task)] { task(on); });
}

void Machine::fail_unanswered() {
  for (auto& [id, fail] : std::exchange(unanswered_, {})) {
    hardware_.scheduler.after({}, [this, fail = std::move(fail)] {
      fail({ErrorCode::outcome_unknown, name() + " stopped before it answered"});
    });
  }
}

void Machine::answered_twice() const { throw Failure(name() + " answered one request twice"); }

}  // namespace kindred::sim
