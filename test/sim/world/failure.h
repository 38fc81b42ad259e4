#pragma once

#include <stdexcept>

#include "base/result.h"

namespace kindred::sim {

// A broken promise. It ends the run, from wherever it is noticed.
class Failure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <typename T>
T must(Result<T> result) {
  if (!result) throw Failure(result.error().message);
  return std::move(*result);
}

}  // namespace kindred::sim
