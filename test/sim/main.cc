// kindred_sim: runs the random simulations over a range of seeds. See docs/testing.md.

#include <fmt/core.h>
#include <getopt.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <cstdio>
#include <cstring>
#include <map>
#include <optional>

#include "test/sim/simulations.h"
#include "test/sim/traffic.h"

namespace kindred::sim {
namespace {

constexpr std::string_view kUsage =
    R"(usage: kindred_sim [--first SEED] [--count N] [--jobs N] [--only SIMULATION] [--keep-going] [--log]
       kindred_sim --traffic NODES

Runs each simulation with N seeds (default 1), starting at SEED (default 1), and stops at the first that fails.
--log prints what clients, faults and nodes do, and then what the run covered.
--traffic counts the messages of a healthy cluster of that size instead.
)";

constexpr unsigned kSecondsForOneRun = 300;

struct Arguments {
  std::uint64_t first = 1;
  std::uint64_t count = 1;
  std::uint64_t jobs = 1;
  std::vector<Simulation> chosen = simulations();
  std::uint64_t traffic_nodes = 0;
  bool keep_going = false;
  bool log = false;
};

bool parse_number(std::string_view text, std::uint64_t& number) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end();
}

std::optional<Arguments> parse(int argc, char** argv) {
  static constexpr std::array<option, 8> kOptions{{{"first", required_argument, nullptr, 'f'},
                                                   {"count", required_argument, nullptr, 'c'},
                                                   {"jobs", required_argument, nullptr, 'j'},
                                                   {"only", required_argument, nullptr, 'o'},
                                                   {"traffic", required_argument, nullptr, 't'},
                                                   {"keep-going", no_argument, nullptr, 'k'},
                                                   {"log", no_argument, nullptr, 'l'}}};
  Arguments arguments;
  for (int letter = 0; (letter = getopt_long(argc, argv, "", kOptions.data(), nullptr)) != -1;) {
    if (letter == '?') return std::nullopt;
    if (letter == 'f' && !parse_number(optarg, arguments.first)) return std::nullopt;
    if (letter == 'c' && !parse_number(optarg, arguments.count)) return std::nullopt;
    if (letter == 'j' && !parse_number(optarg, arguments.jobs)) return std::nullopt;
    if (letter == 't' && !parse_number(optarg, arguments.traffic_nodes)) return std::nullopt;
    if (letter == 'o') std::erase_if(arguments.chosen, [](const Simulation& each) { return each.name != optarg; });
    arguments.keep_going |= letter == 'k';
    arguments.log |= letter == 'l';
  }
  if (optind != argc || arguments.count == 0 || arguments.jobs == 0 || arguments.chosen.empty()) return std::nullopt;
  return arguments;
}

// Gives the exit status.
int run_one(const Simulation& simulation, std::uint64_t seed, bool log) {
  alarm(kSecondsForOneRun);
  World world(seed, log);
  int status = 0;
  try {
    simulation.run(world);
  } catch (const std::exception& failure) {
    fmt::print("{} {}: {}\n", simulation.name, seed, failure.what());
    status = 1;
  }
  if (log) {
    world.count("events", world.scheduler().events_run());
    world.count("frames", world.network().traffic().frames);
    for (const auto& [what, times] : world.counts()) fmt::print("{:>9} {}\n", times, what);
  }
  std::fflush(stdout);
  return status;
}

// Gives each run a process of its own, so that a crash or an endless loop is a failed seed like any other.
class Runs {
 public:
  Runs(const Arguments& arguments, const char* program) : arguments_(arguments), program_(program) {}

  void start(const Simulation& simulation, std::uint64_t seed) {
    std::fflush(stdout);
    const pid_t child = fork();
    if (child == 0) std::exit(run_one(simulation, seed, arguments_.log));
    if (child < 0) throw std::runtime_error(fmt::format("cannot fork: {}", std::strerror(errno)));
    replays_[child] = fmt::format("{} --only {} --first {} --log", program_, simulation.name, seed);
  }

  void wait_until_at_most(std::size_t running) {
    while (replays_.size() > running) {
      int status = 0;
      const std::string replay = replays_.extract(wait(&status)).mapped();
      if (WIFSIGNALED(status)) fmt::print("a run died: {}\n", strsignal(WTERMSIG(status)));
      if (status != 0) fmt::print("  replay: {}\n", replay);
      ++(status == 0 ? passed_ : failed_);
      if ((passed_ + failed_) % 1000 == 0) fmt::print(stderr, "{} runs done\n", passed_ + failed_);
    }
  }

  [[nodiscard]] std::uint64_t passed() const { return passed_; }
  [[nodiscard]] std::uint64_t failed() const { return failed_; }

 private:
  const Arguments& arguments_;
  const char* program_;
  std::map<pid_t, std::string> replays_;
  std::uint64_t passed_ = 0;
  std::uint64_t failed_ = 0;
};

int report_traffic(const Arguments& arguments) {
  World world(arguments.first, arguments.log);
  const TrafficReport report = measure_traffic(world, arguments.traffic_nodes);
  fmt::print(
      "{} nodes: {:.1f} frames for a read, {:.1f} for a write; an idle node sends {:.0f} frames and {:.0f} bytes a "
      "second\n",
      arguments.traffic_nodes, report.frames_per_read, report.frames_per_write, report.idle_frames, report.idle_bytes);
  return 0;
}

int run_all(const Arguments& arguments, const char* program) {
  Runs runs(arguments, program);
  for (std::uint64_t n = 0; n < arguments.count && (runs.failed() == 0 || arguments.keep_going); ++n) {
    for (const Simulation& simulation : arguments.chosen) {
      runs.start(simulation, arguments.first + n);
      runs.wait_until_at_most(arguments.jobs - 1);
    }
  }
  runs.wait_until_at_most(0);
  fmt::print("{} runs passed, {} failed\n", runs.passed(), runs.failed());
  return runs.failed() == 0 ? 0 : 1;
}

}  // namespace
}  // namespace kindred::sim

int main(int argc, char** argv) {
  const auto arguments = kindred::sim::parse(argc, argv);
  if (arguments && arguments->traffic_nodes > 0) return kindred::sim::report_traffic(*arguments);
  if (arguments) return kindred::sim::run_all(*arguments, argv[0]);
  fmt::print(stderr, "{}Simulations:", kindred::sim::kUsage);
  for (const auto& simulation : kindred::sim::simulations()) fmt::print(stderr, " {}", simulation.name);
  fmt::print(stderr, "\n");
  return 2;
}
