#include "base/result.h"

#include <catch2/catch.hpp>
#include <memory>

namespace kindred {

TEST_CASE("a result gives up a value that cannot be copied") {
  Result<std::unique_ptr<int>> result = std::make_unique<int>(7);
  REQUIRE(result.ok());
  const std::unique_ptr<int> taken = *std::move(result);
  CHECK(*taken == 7);
}

TEST_CASE("asking a result for the side that it lacks throws") {
  const Result<int> failed = Error{ErrorCode::timeout, "late"};
  CHECK_FALSE(failed.ok());
  CHECK(failed.error() == Error{ErrorCode::timeout, "late"});
  CHECK_THROWS_AS(*failed, std::bad_variant_access);
  CHECK_THROWS_AS(Result<int>(0).error(), std::bad_variant_access);
}

}  // namespace kindred
