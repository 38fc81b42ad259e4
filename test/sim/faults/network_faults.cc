#include <array>

#include "test/sim/faults/faults.h"

namespace kindred::sim {
namespace {

using namespace std::chrono_literals;

// Cuts for a while each link for which `chosen` is true. It is given the positions of the two machines.
void cut_links(Stage& stage, const std::function<bool(std::size_t from, std::size_t to)>& chosen) {
  const Cut how = stage.random().percent(30) ? Cut::hold : Cut::drop;
  const Duration span = stage.any_span();
  const std::vector<Machine*> machines = stage.cluster.machines();
  Network& network = stage.world.network();
  std::string listed;
  for (std::size_t from = 0; from < machines.size(); ++from) {
    for (std::size_t to = 0; to < machines.size(); ++to) {
      if (from == to || !chosen(from, to)) continue;
      network.cut(machines[from]->address(), machines[to]->address(), how);
      stage.later(span, [&network, a = machines[from]->address(), b = machines[to]->address()] { network.mend(a, b); });
      listed += " " + machines[from]->name() + ">" + machines[to]->name();
    }
  }
  stage.note(fmt::format("frames are {} for {} ms:{}", how == Cut::hold ? "held" : "dropped", span / 1ms, listed));
}

bool split(Stage& stage) {
  const std::uint64_t sides = stage.random().next();
  cut_links(stage, [=](std::size_t from, std::size_t to) { return (sides >> from & 1) != (sides >> to & 1); });
  return true;
}

bool isolate(Stage& stage) {
  const std::size_t one = stage.random().below(stage.cluster.machines().size());
  cut_links(stage, [=](std::size_t from, std::size_t to) { return from == one || to == one; });
  return true;
}

bool deafen_or_mute(Stage& stage) {
  const std::size_t one = stage.random().below(stage.cluster.machines().size());
  const bool deaf = stage.random().percent(50);
  cut_links(stage, [=](std::size_t from, std::size_t to) { return (deaf ? to : from) == one; });
  return true;
}

bool cut_at_random(Stage& stage) {
  cut_links(stage, [&](std::size_t, std::size_t) { return stage.random().percent(25); });
  return true;
}

bool storm(Stage& stage) {
  Random& random = stage.random();
  Weather& weather = stage.world.network().weather();
  weather.most_delay = random.pick(std::array{2ms, 30ms, 300ms, 1500ms});
  weather.reorder = random.percent(70);
  weather.loss_percent = random.pick(std::array{0, 2, 20});
  weather.duplicate_percent = random.pick(std::array{0, 5, 40});
  stage.note(fmt::format("frames take up to {} ms, {}; {}% are lost and {}% doubled", weather.most_delay / 1ms,
                         weather.reorder ? "in any order" : "in order", weather.loss_percent,
                         weather.duplicate_percent));
  stage.later(stage.any_span(), [&] { weather = {.echo_percent = weather.echo_percent}; });
  return true;
}

bool echo(Stage& stage) {
  stage.note("old frames arrive again, and more are kept");
  Network& network = stage.world.network();
  network.release_echoes();
  network.weather().echo_percent = stage.random().pick(std::array{5, 50});
  stage.later(stage.random().between(0s, 3s), [&] { network.weather().echo_percent = 0; });
  return true;
}

}  // namespace

std::vector<Fault> network_faults() {
  return {{"partition", split},
          {"isolation", isolate},
          {"one-way isolation", deafen_or_mute},
          {"one-way cuts", cut_at_random},
          {"delay, loss and duplication", storm},
          {"very late frames", echo}};
}

}  // namespace kindred::sim
