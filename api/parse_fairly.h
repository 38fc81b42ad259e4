#pragma once

#include <memory>

#include "base/size.h"
#include "node/runtime/loop.h"

namespace kindred {

// Gives `done` what `parse` makes of a request of this many bytes. A large one is parsed on the compute lane, so that
// it does not hold up the loop's other clients.
template <typename Parse, typename Done>
void parse_fairly(Loop& loop, std::size_t bytes, Parse parse, Done done) {
  constexpr std::size_t kLargestParsedOnLoop = 32 * kKiB;
  if (bytes <= kLargestParsedOnLoop) return done(parse());
  const auto parsed = std::make_shared<decltype(parse())>();
  loop.offload(
      Lane::compute, [parsed, parse = std::move(parse)]() mutable { *parsed = parse(); },
      [parsed, done = std::move(done)] { done(std::move(*parsed)); });
}

}  // namespace kindred
