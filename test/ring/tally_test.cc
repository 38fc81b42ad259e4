#include "ring/tally.h"

#include <catch2/catch.hpp>
#include <vector>

namespace kindred {
namespace {

using Kind = Verdict::Kind;

constexpr Vote kOwner{true, Answer::sure};
constexpr Vote kOwnerDue{true, Answer::due};
constexpr Vote kOwnerFilling{true, Answer::unsure};
constexpr Vote kOwnerRefused{true, Answer::refused};
constexpr Vote kStandIn{false, Answer::unsure};
constexpr Vote kStandInStored{false, Answer::sure};
constexpr Vote kStandInDue{false, Answer::due};

Verdict read(const ReadQuorum& quorum, const std::vector<Vote>& votes, bool found) {
  return tally_read(quorum, 3, votes, found);
}
Verdict write(const WriteQuorum& quorum, const std::vector<Vote>& votes) { return tally_write(quorum, 3, votes); }

TEST_CASE("a read waits for r owners, and stand-ins do not count") {
  CHECK(read({}, {kOwner, kOwnerDue, kStandIn}, true).kind == Kind::wait);
  CHECK(read({}, {kOwner, kOwner, kOwnerDue}, true).kind == Kind::met);
}

TEST_CASE("not found needs a majority of the reachable owners, even at r=1") {
  CHECK(read({.r = 1}, {kOwner, kOwnerDue, kOwnerDue}, true).kind == Kind::met);
  CHECK(read({.r = 1}, {kOwner, kOwnerDue, kOwnerDue}, false).kind == Kind::wait);
  CHECK(read({.r = 1}, {kOwner, kOwner, kOwnerDue}, false).kind == Kind::met);
  CHECK(read({.r = 1, .notfound_ok = false}, {kOwner, kOwner, kOwnerDue}, false).kind == Kind::wait);
}

TEST_CASE("a read answers from fewer than r owners once nobody else can answer") {
  CHECK(read({}, {kOwner, kOwnerFilling, kStandInDue}, false).kind == Kind::wait);
  CHECK(read({}, {kOwner, kOwnerFilling, kStandIn}, false).kind == Kind::met);
  CHECK(read({.sloppy = false}, {kOwner}, true).shortfall == "{r_val_unsatisfied,2,1}");
}

TEST_CASE("with no owner's word a read is partial or unavailable, never not found") {
  CHECK(read({}, {kOwnerFilling, kStandIn, kStandIn}, true).kind == Kind::partial);
  CHECK(read({}, {kOwnerFilling, kStandIn, kStandIn}, false).kind == Kind::unmet);
  CHECK(read({}, {kOwnerRefused}, false).kind == Kind::unmet);
}

TEST_CASE("pr, pw and node_confirms count only nodes that really answered") {
  CHECK(read({.pr = 2}, {kOwner, kStandIn, kStandIn}, true).shortfall == "{pr_val_unsatisfied,2,1}");
  CHECK(write({.pw = 2}, {kOwner, kStandInStored, kStandInStored}).shortfall == "{pw_val_unsatisfied,2,1}");
  CHECK(write({.node_confirms = 2}, {kOwner}).shortfall == "{node_confirms_val_unsatisfied,2,1}");
  CHECK(write({.node_confirms = 2}, {kOwner, kStandInStored}).kind == Kind::met);
}

TEST_CASE("w shrinks for unreachable owners but not for those that refuse") {
  CHECK(write({}, {kOwner}).kind == Kind::met);
  CHECK(write({}, {kOwner, kStandInDue}).kind == Kind::wait);
  CHECK(write({}, {kOwner, kOwnerRefused, kOwnerRefused}).shortfall == "{w_val_unsatisfied,2,1}");
  CHECK(write({.sloppy = false}, {kOwner}).kind == Kind::unmet);
}

TEST_CASE("w=0 still waits for one durable copy") {
  CHECK(write({.w = 0}, {kOwnerDue, kOwnerDue}).kind == Kind::wait);
  CHECK(write({.w = 0}, {}).kind == Kind::unmet);
}

TEST_CASE("all quorums shrink to fit fewer members than n_val") {
  const std::vector<Vote> votes{kOwner};
  CHECK(tally_write({.w = 3, .pw = 3, .node_confirms = 3}, 1, votes).kind == Kind::met);
  CHECK(tally_read({.r = 3, .pr = 3}, 1, votes, false).kind == Kind::met);
}

}  // namespace
}  // namespace kindred
