#include <algorithm>
#include <catch2/catch.hpp>

#include "test/sim/scenarios/scenario.h"
#include "test/sim/world/receiver.h"

namespace kindred::sim {
namespace {

using delivery::JobId;
using delivery::JobState;
using Reaction = Receiver::Reaction;

// Comparisons and the surveys that go with them are so rare that only a take-over can find jobs.
struct Outside : Receiver, Scenario {
  explicit Outside(delivery::Policy policy = {}, std::size_t members = 3)
      : Scenario(served_by({.founders = members, .options = without_repair()})) {
    keep_time_by(scheduler());
    must(await(cluster[0], defining_destination(policy)));
  }

  void answer_with(std::uint32_t status) {
    react = [status](const delivery::Job&) { return Reaction{{status}}; };
  }

  Machine& anyone() { return **std::ranges::find_if(machines, &Machine::running); }
  delivery::DestinationStatus status() { return must(await(anyone(), describing_destination())); }
  Machine& driver() { return cluster.named(status().driver); }
  Machine& bystander() {
    const Machine* driving = &driver();
    return **std::ranges::find_if(machines, [driving](Machine* machine) { return machine != driving; });
  }

  std::vector<JobId> submit(Machine& via, std::size_t count, const std::string& source = "s") {
    std::vector<JobId> ids;
    for (std::size_t job = 0; job < count; ++job) {
      via.ask(submitting_job(source, "payload"),
              [&ids](Result<delivery::Receipt> taken) { ids.push_back(must(taken).id); });
    }
    wait_until("the jobs are taken", [&] { return ids.size() == count; });
    return ids;
  }

  bool all_succeed_within(Duration limit, const std::vector<JobId>& ids) {
    for (const Duration end = scheduler().now() + limit; scheduler().now() < end; run_for(50ms)) {
      const auto seen = successes();
      if (std::ranges::all_of(ids, [&](JobId id) { return seen.contains(id); })) return true;
    }
    return false;
  }

  std::size_t arrivals_between(Duration from, Duration to) {
    return std::ranges::count_if(arrivals,
                                 [&](const Arrival& arrival) { return arrival.at >= from && arrival.at < to; });
  }

  const std::vector<Machine*> machines = cluster.machines();
};

TEST_CASE("another node delivers the jobs of a driver that dies for good") {
  Outside s({.concurrency = 4}, GENERATE(2, 3, 5));
  s.react = [](const delivery::Job&) { return Reaction{{500}, 1h}; };
  Machine& first = s.driver();
  const std::vector<JobId> ids = s.submit(first, 30);
  s.run_for(200ms);
  first.stop(Stop::power_cut);
  s.answer_with(200);

  REQUIRE(s.all_succeed_within(3s, ids));
  const delivery::Counters counters = s.status().figures->counters;
  CHECK(counters.taken_over == 30);
  CHECK(counters.possible_duplicates == 4);
}

TEST_CASE("a new driver repeats no finished job, and keeps the others' retry times") {
  Outside s;
  s.react = [](const delivery::Job& job) { return job.source == "good" ? Reaction{} : Reaction{{429, 20s}}; };
  Machine& via = s.bystander();
  via.ask(submitting_job("good", "in the same batch"), [](const auto&) {});
  const std::vector<JobId> ids = s.submit(via, 1, "limited");
  s.run_for(200ms);
  s.take_down({&s.driver()});
  s.answer_with(200);

  s.run_for(17s);
  CHECK(s.arrivals.size() == 2);
  REQUIRE(s.all_succeed_within(3s, ids));
  CHECK(s.arrivals.size() == 3);
}

TEST_CASE("a job whose driver dies while storing it keeps its id") {
  Outside s;
  Machine& via = s.bystander();
  Machine& first = s.driver();
  std::optional<Result<delivery::Receipt>> receipt;
  via.ask(submitting_job("s", "payload"), [&](Result<delivery::Receipt> answer) { receipt = std::move(answer); });
  s.wait_until("the job is on some disk", [&] { return stored_batches(s.cluster) > 1; });
  first.stop(Stop::kill);
  s.wait_until("the client has an answer", [&] { return receipt.has_value(); });

  s.run_for(3s);
  REQUIRE(!s.arrivals.empty());
  for (const Receiver::Arrival& arrival : s.arrivals) CHECK(arrival.job.id == must(*receipt).id);
}

TEST_CASE("a driver that comes back is given what its stand-in took") {
  Outside s;
  s.answer_with(503);
  Machine& first = s.driver();
  s.take_down({&first});
  const std::vector<JobId> ids = s.submit(s.anyone(), 5);
  s.bring_up({&first});
  s.arrivals.clear();
  s.answer_with(200);

  REQUIRE(s.all_succeed_within(5s, ids));
  for (const Receiver::Arrival& arrival : s.arrivals) CHECK(arrival.node == first.name());
}

TEST_CASE("a driver that is cut off from most members stops, and takes no job") {
  Outside s({.rate = 10});
  Machine& first = s.driver();
  const std::vector<JobId> ids = s.submit(first, 50);
  s.isolate({&first});
  const std::size_t before = s.arrivals.size();

  CHECK(s.await(first, submitting_job("s", "payload")).error().code == ErrorCode::unavailable);
  REQUIRE(s.all_succeed_within(8s, ids));
  for (std::size_t index = before; index < s.arrivals.size(); ++index) CHECK(s.arrivals[index].node != first.name());
}

TEST_CASE("a job is not acknowledged while only one node can store it") {
  Outside s;
  Machine& driver = s.driver();
  s.cluster.isolate({&driver});  // It has yet to notice.
  CHECK_FALSE(s.await(driver, submitting_job("s", "payload")).ok());
}

TEST_CASE("a long queue behind its limit holds up no other source") {
  Outside s({.rate = 300, .source_rate = 100});
  s.submit(s.anyone(), 400, "crowd");
  const Duration began = s.scheduler().now();
  for (int source = 0; source < 10; ++source) {
    CHECK(s.all_succeed_within(100ms, s.submit(s.anyone(), 1, "other" + std::to_string(source))));
  }
  s.run_for(began + 2s - s.scheduler().now());
  CHECK(s.arrivals_between(began, began + 2s) >= 10 + 195);
  CHECK(s.arrivals_between(began, began + 2s) <= 10 + 202);
}

TEST_CASE("a failing destination is sent a trickle, and is ramped up when it recovers") {
  Outside s({.first_retry = 50ms, .longest_retry = 50ms});
  s.answer_with(500);
  const std::vector<JobId> ids = s.submit(s.anyone(), 600);
  s.run_for(3s);
  const Duration recovery = s.scheduler().now();
  s.answer_with(200);

  REQUIRE(s.all_succeed_within(4s, ids));
  CHECK(s.arrivals_between(recovery - 2s, recovery) <= 52);
  CHECK(s.arrivals_between(recovery, recovery + 500ms) <= 60);
}

TEST_CASE("a job is archived after four hours, outlives its driver there, and is replayed under its id") {
  Outside s;
  s.answer_with(500);
  const std::vector<JobId> ids = s.submit(s.anyone(), 3);
  const auto state_after = [&](Duration jump) {
    for (Machine* machine : s.machines) machine->hardware().clock_error += jump;
    s.run_for(6s);
    return must(s.await(s.anyone(), tracing_job(ids[0]))).state();
  };
  CHECK(!is_final(state_after(4h - 1min)));
  CHECK(state_after(1min) == JobState::archived);
  CHECK(stored_batches(s.cluster) == 0);

  s.take_down({&s.driver()});
  s.answer_with(200);
  CHECK(must(s.await(s.anyone(), replaying_jobs())) == 3);
  CHECK(s.all_succeed_within(1s, ids));
  CHECK(state_after(0s) == JobState::succeeded);
  CHECK(must(s.await(s.anyone(), replaying_jobs())) == 0);
}

TEST_CASE("finished jobs cost one record for their batch, which expires") {
  Outside s({.keep_history = 5s});
  const std::vector<JobId> ids = s.submit(s.anyone(), 100);
  REQUIRE(s.all_succeed_within(1s, ids));
  s.run_for(1s);
  CHECK(status_of(s, s.cluster).nodes[0].figures.objects == 1);

  s.run_for(6s);
  s.drain();
  CHECK(status_of(s, s.cluster).nodes[0].figures.objects == 0);
  CHECK(s.await(s.anyone(), tracing_job(ids[0])).error().code == ErrorCode::not_found);
}

}  // namespace
}  // namespace kindred::sim
