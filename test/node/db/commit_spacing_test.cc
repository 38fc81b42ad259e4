#include "node/db/commit_spacing.h"

#include <catch2/catch.hpp>

namespace kindred {
namespace {

using namespace std::chrono_literals;

struct SpacedDisk {
  void commit(Duration takes, std::size_t writes) {
    spacing.note_commit(now, now + takes, writes);
    now += takes;
  }
  [[nodiscard]] Duration wait_for(std::size_t writes) const {
    return std::max(spacing.earliest_start(writes), now) - now;
  }

  CommitSpacing spacing;
  Instant now = Instant() + 1h;
};

TEST_CASE("commits to a steady disk do not wait, however slow it is") {
  const Duration takes = GENERATE(Duration(100us), Duration(20ms));
  SpacedDisk disk;
  CHECK(disk.wait_for(1) == 0ms);
  for (const std::size_t writes : {100, 2, 50, 3}) {
    disk.commit(takes, writes);
    CHECK(disk.wait_for(1) == 0ms);
  }
}

TEST_CASE("after a pause of the disk, commits wait a little for more writes") {
  SpacedDisk disk;
  disk.commit(1s, 3);
  disk.commit(200us, 40);
  CHECK(disk.wait_for(2) == 2800us);

  SECTION("but not once many have gathered") { CHECK(disk.wait_for(20) == 0ms); }
  SECTION("but not for a lone writer") {
    disk.commit(200us, 1);
    CHECK(disk.wait_for(1) == 0ms);
  }
  SECTION("until the disk has been steady for a while") {
    for (const Instant end = disk.now + 30s; disk.now < end;) disk.commit(200us, 40);
    CHECK(disk.wait_for(2) == 0ms);
  }
}

}  // namespace
}  // namespace kindred
