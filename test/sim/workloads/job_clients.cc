#include "test/sim/workloads/job_clients.h"

#include <array>

namespace kindred::sim {

using namespace std::chrono_literals;

JobClients::JobClients(World& world, Cluster& cluster, Receiver& receiver)
    : world_(world), cluster_(cluster), receiver_(receiver), random_(world.random()) {
  policy_ = {.concurrency = random_.pick(std::array{1U, 4U, 64U}),
             .rate = random_.pick(std::array{0U, 0U, 15U}),
             .source_rate = random_.pick(std::array{0U, 0U, 8U}),
             .timeout = 500ms,
             .first_retry = 100ms,
             .longest_retry = 2s};
  // So short that histories also expire in the midst of faults.
  if (random_.percent(25)) policy_.keep_history = 2s;
  receiver_.keep_time_by(world.scheduler());
  receiver_.react = [this](const delivery::Job&) { return react(); };
  const Status defined = world_.await(cluster_[0], defining_destination(policy_));
  if (!defined) throw Failure("cannot define a destination: " + defined.error().message);
}

void JobClients::start() {
  failing_percent_ = random_.pick(std::array{0U, 30U, 85U, 100U});
  actions_left_ = random_.between(10, 40);
  active_ = true;
  act();
}

Receiver::Reaction JobClients::react() {
  Receiver::Reaction reaction{.delay = random_.between(1ms, active_ && random_.percent(20) ? 800ms : 10ms)};
  if (!active_ || !random_.percent(failing_percent_)) return reaction;
  reaction.answer.status = random_.pick(std::array{500U, 503U, 429U, 408U});
  if (random_.percent(10)) reaction.answer.retry_after = 1s;
  return reaction;
}

void JobClients::act() {
  if (!active_ || actions_left_ == 0) return;
  --actions_left_;
  for (std::size_t burst = random_.percent(30) ? random_.between(2, 8) : 1; burst > 0; --burst) submit(jobs_made_++);
  if (random_.percent(30)) submit(random_.below(jobs_made_) / 4 * 4);
  ++under_way_;
  world_.scheduler().after(random_.between(0ms, 300ms), [this] {
    --under_way_;
    act();
  });
}

// Every fourth job has a key. A few are large enough to push others out of memory.
void JobClients::submit(std::uint64_t number) {
  const std::string name = "job" + std::to_string(number);
  const std::string payload = name + std::string(number % 16 == 1 ? 9000 : 0, ' ');
  Machine* via = random_.pick(cluster_.machines());
  ++under_way_;
  const auto answered = [this, name, payload, via](const Result<delivery::Receipt>& receipt) {
    --under_way_;
    world_.scheduler().note("client", fmt::format("{} via {}: {}", name, via->name(),
                                                  receipt ? receipt->id.text() : receipt.error().message));
    world_.count(receipt ? "jobs promised" : "jobs refused");
    if (receipt && promised_.emplace(payload, receipt->id).first->second != receipt->id) {
      throw Failure("the key of " + name + " was given two ids");
    }
  };
  via->ask(submitting_job("source" + std::to_string(number % 3), payload, number % 4 == 0 ? name : ""), answered,
           random_.next());
}

void JobClients::check() {
  world_.wait(
      [this]() -> std::optional<std::string> {
        const auto successes = receiver_.successes();
        for (const auto& [payload, id] : promised_) {
          if (!successes.contains(id)) return "job " + id.text() + " is lost";
        }
        if (stored_batches(cluster_) > 0) return "a batch of jobs was never deleted";
        return std::nullopt;
      },
      500ms);
  check_arrivals();
  if (promised_.empty() || policy_.keep_history < 1h) return;
  const delivery::JobId id = random_.pick(promised_).second;
  const auto trail = world_.await(*random_.pick(cluster_.members()), tracing_job(id));
  if (!trail || trail->state() != delivery::JobState::succeeded) {
    throw Failure("the history of job " + id.text() + " does not show its success");
  }
}

void JobClients::check_arrivals() {
  std::map<std::string, delivery::JobId> ids = promised_;
  for (const Receiver::Arrival& arrival : receiver_.arrivals) {
    if (ids.emplace(arrival.job.payload, arrival.job.id).first->second != arrival.job.id) {
      throw Failure("job " + arrival.job.id.text() + " also has another id");
    }
  }
  std::size_t duplicates = 0;
  for (const auto& [id, times] : receiver_.successes()) duplicates += times - 1;
  world_.count("jobs delivered again", duplicates - std::exchange(duplicates_, duplicates));
}

}  // namespace kindred::sim
