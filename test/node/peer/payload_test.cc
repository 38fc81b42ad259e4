#include "node/peer/payload.h"

#include <catch2/catch.hpp>

namespace kindred {
namespace {

struct Tree {
  std::string name;
  std::vector<Tree> children;
};

struct Borrower {
  std::string_view bytes;
};

struct HoldsBorrower {
  std::map<int, std::optional<Borrower>> parts;
};

Parcel parcel_of(Payload payload) { return {{.body = std::move(payload.bytes)}, std::move(payload.value)}; }

TEST_CASE("a message is encoded only if it leaves the node") {
  const bool within_node = GENERATE(false, true);
  const Parcel parcel = parcel_of(payload::pack(Tree{"root", {{"leaf"}}}, within_node));
  CHECK(parcel.body.view().empty() == within_node);
  CHECK(payload::unpack<Tree>(parcel)->children.at(0).name == "leaf");
}

TEST_CASE("a message that points at bytes outlives them") {
  std::string bytes = "before";
  const Parcel parcel = parcel_of(payload::pack(HoldsBorrower{{{1, Borrower{bytes}}}}, true));
  bytes = "after!";
  CHECK(payload::unpack<HoldsBorrower>(parcel)->parts.at(1)->bytes == "before");
}

}  // namespace
}  // namespace kindred
