#include <algorithm>
#include <array>

#include "test/sim/faults/faults.h"

namespace kindred::sim {
namespace {

using namespace std::chrono_literals;

void stop_for_a_while(Stage& stage, Machine& machine, Stop how) {
  machine.stop(how);
  stage.later(stage.any_span(), [&] { stage.start(machine); });
}

template <Stop how>
bool stop_one(Stage& stage) {
  if (how > stage.hardest_stop) return false;
  stop_for_a_while(stage, stage.any_machine(), how);
  return true;
}

bool black_out(Stage& stage) {
  for (Machine* machine : stage.cluster.machines()) {
    machine->stop(stage.hardest_stop);
    stage.later(stage.random().between(0s, 1s), [&stage, machine] { stage.start(*machine); });
  }
  return true;
}

bool stop_while_writing(Stage& stage) {
  Machine& machine = stage.any_machine();
  machine.stop_while_writing(stage.random().percent(70) ? stage.hardest_stop : Stop::kill, stage.random().below(12));
  stage.later(stage.random().between(100ms, 2s), [&] { stage.start(machine); });
  return true;
}

bool pause(Stage& stage) {
  Machine& machine = stage.any_machine();
  machine.pause();
  stage.later(stage.any_span(), [&] { machine.resume(); });
  return true;
}

bool jump_clock(Stage& stage) {
  Machine& machine = stage.any_machine();
  const Duration most = stage.random().pick(std::array<Duration, 3>{3s, 2h, 24h * 400});
  machine.hardware().clock_was_set = true;
  machine.hardware().clock_error = stage.random().between(-most, most);
  stage.note(fmt::format("the clock of {} is off by {} ms", machine.name(), machine.hardware().clock_error / 1ms));
  stage.later(stage.any_span(), [&] { machine.hardware().clock_error = {}; });
  return true;
}

// It lasts to the end of the round, through restarts.
bool set_clock_wrong(Stage& stage) {
  const auto is_wrong = [](Machine* machine) { return machine->hardware().clock_error != Duration(); };
  if (std::ranges::any_of(stage.cluster.machines(), is_wrong)) return false;
  Machine& machine = stage.any_machine();
  const Duration error = stage.random().between(1h, 48h);
  machine.hardware().clock_was_set = true;
  machine.hardware().clock_error = stage.random().percent(50) ? error : -error;
  stage.note(fmt::format("the clock of {} stays off by {} ms", machine.name(), machine.hardware().clock_error / 1ms));
  stage.later(World::kPatience, [&] { machine.hardware().clock_error = {}; });
  return true;
}

}  // namespace

std::vector<Fault> process_faults() {
  return {{"restart", stop_one<Stop::clean>},
          {"kill", stop_one<Stop::kill>},
          {"power cut", stop_one<Stop::power_cut>},
          {"power cut everywhere", black_out},
          {"crash while writing", stop_while_writing},
          {"pause", pause},
          {"clock jump", jump_clock},
          {"wrong clock", set_clock_wrong}};
}

}  // namespace kindred::sim
