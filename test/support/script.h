#pragma once

#include <rapidcheck.h>

#include <catch2/catch.hpp>
#include <cstdint>
#include <sstream>
#include <vector>

namespace kindred {

// The choices that drive one random history. RapidCheck shrinks a failing script to a short one.
class Script {
 public:
  explicit Script(std::vector<std::uint32_t> steps) : steps_(std::move(steps)) {}

  // Starts the next step, if there is one.
  bool next_step() {
    if (taken_ == steps_.size()) return false;
    entropy_ = steps_[taken_++];
    return true;
  }

  // A number below `count`. A step's choices depend on that step alone, so that dropping one leaves the others be.
  std::size_t pick(std::size_t count) {
    entropy_ = entropy_ * 6364136223846793005U + 1442695040888963407U;
    return (entropy_ >> 33) % count;
  }

 private:
  std::vector<std::uint32_t> steps_;
  std::size_t taken_ = 0;
  std::uint64_t entropy_ = 0;
};

// Runs `property`, which checks with RC_ASSERT, on many scripts. Catch's --rng-seed chooses other ones.
inline void for_all_scripts(const std::function<void(Script&)>& property) {
  const auto run = [&] {
    using rc::gen::arbitrary;
    Script script(*rc::gen::container<std::vector<std::uint32_t>>(rc::gen::resize(100, arbitrary<std::uint32_t>())));
    property(script);
  };
  const rc::detail::TestParams params{.seed = Catch::rngSeed(), .maxSuccess = 200, .maxSize = 60};
  const rc::detail::TestResult result = rc::detail::checkTestable(run, rc::detail::TestMetadata{}, params);
  std::ostringstream report;
  rc::detail::printResultMessage(result, report);
  INFO(report.str());
  CHECK(result.is<rc::detail::SuccessResult>());
}

}  // namespace kindred
