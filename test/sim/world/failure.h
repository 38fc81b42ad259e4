#pragma once

#include <stdexcept>

namespace kindred::sim {

// A broken promise. It ends the run, from wherever it is noticed.
class Failure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace kindred::sim
