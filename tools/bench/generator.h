#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "base/address.h"
#include "base/histogram.h"
#include "client/types/options.h"
#include "tools/bench/dialect.h"

namespace kindred {

struct Workload {
  enum class Mode {
    update,     // Read a random key, and write it with that context.
    read,       // Read a random key.
    fill,       // Write each key once, however long that takes.
    overwrite,  // Update each key once, in random order, however long that takes.
  };

  Mode mode = Mode::update;
  std::vector<Address> servers;  // The connections are dealt out among them.
  client::Security login;
  std::function<std::unique_ptr<WireDialect>()> make_dialect;
  std::uint64_t connections = 1;
  std::uint64_t first_key = 0;
  std::uint64_t keys = 1;
  std::uint64_t value_bytes = 0;
  Duration duration{};

  // Requests a second, or zero for each connection to send as soon as it is answered. At a fixed rate a request is
  // timed from when it was due, so that a stall counts against all that it held up.
  std::uint64_t rate = 0;
};

struct LoadReport {
  Duration elapsed{};
  Histogram all;  // This and the next three are of requests that succeeded.
  Histogram reads;
  Histogram writes;
  std::vector<Histogram> by_second;  // By when the request was due.
  Histogram refusals;                // Timed from when they were sent.
  std::uint64_t not_found = 0;
  std::uint64_t errors = 0;
  std::string first_error;
};

// Runs on the calling thread. A connection that breaks or is silent for a minute counts as one error, and is given up.
Result<LoadReport> generate_load(const Workload& workload);

}  // namespace kindred
