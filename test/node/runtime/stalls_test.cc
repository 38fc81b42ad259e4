#include "node/runtime/stalls.h"

#include <catch2/catch.hpp>

namespace kindred {
namespace {

using namespace std::chrono_literals;

TEST_CASE("a slow request is explained by the longest stall of each cause since it began") {
  const Instant zero{};
  Stalls stalls;
  stalls.note("an earlier commit", zero, zero + 90ms);
  stalls.note("a read", zero + 95ms, zero + 110ms);
  stalls.note("a commit", zero + 100ms, zero + 140ms);
  stalls.note("a commit", zero + 140ms, zero + 145ms);
  stalls.note("a short wait", zero + 145ms, zero + 146ms);
  CHECK(stalls.describe_since(zero + 100ms) == "a commit took 40 ms, a read took 15 ms");
  CHECK(stalls.describe_since(zero + 145ms).empty());
}

}  // namespace
}  // namespace kindred
