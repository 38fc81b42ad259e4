#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/address.h"
#include "base/histogram.h"
#include "base/result.h"

namespace kindred {

struct JobStream {
  std::string destination;
  std::string source;  // With a number below `sources` after it.
  std::uint64_t sources = 1;
  std::uint64_t jobs = 0;
  std::uint64_t rate = 0;  // Zero for as fast as they are taken.
  bool awaited = false;    // Its jobs come to this program's receiver, and are timed. At most one stream may be.
};

struct JobReport {
  Duration elapsed{};  // Until all jobs were taken, and the awaited ones had come.
  std::uint64_t duplicates = 0;
  Histogram delays;  // From when a job was due to be submitted until it came.
};

// A submitter and a receiver of jobs, cheap enough to share a machine with the nodes. It uses only the calling thread.
class JobLoad {
 public:
  static Result<std::unique_ptr<JobLoad>> open(const std::vector<Address>& nodes, std::size_t connections,
                                               std::size_t payload_bytes);
  virtual ~JobLoad() = default;

  // Both are on loopback. The second never answers.
  [[nodiscard]] virtual std::string receiver_url() const = 0;
  [[nodiscard]] virtual std::string hanging_url() const = 0;

  // Runs the streams side by side. Fails if a job is refused or nothing happens for a long time.
  virtual Result<JobReport> run(const std::vector<JobStream>& streams) = 0;
};

}  // namespace kindred
