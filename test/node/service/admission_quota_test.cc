#include "node/service/admission_quota.h"

#include <catch2/catch.hpp>

namespace kindred {
namespace {

using namespace std::chrono_literals;

// A server that does 20 requests a millisecond, and whose probe waits for all that is queued.
struct QueueModel {
  static constexpr int kPeak = 20;

  void run(Duration time, int offered, bool paused = false) {
    served = refused = 0;
    longest_wait = {};
    for (const Instant end = now + time; now < end; now += 1ms) {
      for (int n = 0; n < offered; ++n) {
        if (!probe_sent && quota.wants_round()) begin_round();
        ++(quota.admit() ? queued : refused);
      }
      const int done = paused ? 0 : std::min(queued, kPeak);
      queued -= done;
      served += done;
      ahead_of_probe -= done;
      longest_wait = std::max<Duration>(longest_wait, queued / kPeak * 1ms);
      if (!probe_sent || ahead_of_probe > 0 || now == *probe_sent) continue;
      quota.end_round(now - *std::exchange(probe_sent, std::nullopt), queued, now);
      if (quota.wants_round()) begin_round();
    }
  }

  void begin_round() {
    quota.begin_round();
    probe_sent = now;
    ahead_of_probe = queued;
  }

  AdmissionQuota quota;
  Instant now;
  std::optional<Instant> probe_sent;
  int queued = 0;
  int ahead_of_probe = 0;
  int served = 0;
  int refused = 0;
  Duration longest_wait{};
};

TEST_CASE("nothing is refused at the peak, nor because of a pause") {
  QueueModel server;
  server.run(10s, QueueModel::kPeak);
  CHECK(server.refused == 0);
  server.run(500ms, QueueModel::kPeak / 2, true);
  CHECK(server.refused == 0);
  server.run(5s, QueueModel::kPeak / 2);
  CHECK(server.refused == 0);
}

TEST_CASE("at twice the peak the queue stays short and the server busy, and refusals end with the overload") {
  QueueModel server;
  server.run(2s, 2 * QueueModel::kPeak);
  server.run(10s, 2 * QueueModel::kPeak);
  CHECK(server.served >= 10'000 * QueueModel::kPeak * 95 / 100);
  CHECK(server.longest_wait < 40ms);
  server.run(1s, QueueModel::kPeak * 9 / 10);
  server.run(5s, QueueModel::kPeak * 9 / 10);
  CHECK(server.refused == 0);
}

struct Round {
  Duration wait;
  int requests = 600;
};

// Goes through the rounds so many times, and says whether that has brought in a quota.
bool refuses_after(std::initializer_list<Round> rounds, int repeats) {
  AdmissionQuota quota;
  Instant now;
  for (int repeat = 0; repeat < repeats; ++repeat) {
    for (const auto [wait, requests] : rounds) {
      quota.begin_round();
      for (int n = 0; n < requests; ++n) {
        if (!quota.admit()) return true;
      }
      quota.end_round(wait, requests, now += wait);
    }
  }
  return false;
}

TEST_CASE("a queue that stands brings in a quota, however unevenly it is waited in") {
  CHECK(refuses_after({{90ms}, {130ms}, {55ms}}, 3));
  CHECK(refuses_after({{60ms}, {80ms}, {20ms}}, 3));
  CHECK(refuses_after({{50ms, 450}, {40ms, 300}, {45ms, 250}}, 3));
}

TEST_CASE("long waits among few requests bring in no quota") { CHECK_FALSE(refuses_after({{100ms, 399}}, 100)); }

TEST_CASE("pauses do not add up to a queue that stands") {
  CHECK_FALSE(refuses_after({{200ms}, {200ms}, {200ms}, {10ms}}, 100));
  CHECK_FALSE(refuses_after({{200ms}, {20ms}}, 100));
  CHECK_FALSE(refuses_after({{30ms}, {16ms}}, 100));
  CHECK_FALSE(refuses_after({{500ms}, {300ms}, {210ms}, {130ms}, {90ms}, {55ms}, {40ms}, {20ms}, {10ms}}, 100));
}

}  // namespace
}  // namespace kindred
