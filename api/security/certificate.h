#pragma once

#include <mutex>
#include <optional>
#include <string>

#include "api/security/options.h"
#include "node/runtime/log.h"
#include "tls/context.h"

namespace kindred {

// The node's certificate and key, from the last time that their files held a matching pair.
class Certificate {
 public:
  Certificate(const SecurityOptions& options, Log& log) : options_(options), log_(log) {}

  Status load();

  // Loads them again if either file has changed, and logs the outcome. It reads files, so keep it off the loops.
  void refresh();

  // For a new connection, on any thread, once load() has succeeded.
  [[nodiscard]] tls::Context context() const;

 private:
  [[nodiscard]] std::size_t digest_of_files() const;

  const SecurityOptions& options_;
  Log& log_;
  std::size_t tried_ = 0;
  mutable std::mutex mutex_;
  std::optional<tls::Context> context_;
};

}  // namespace kindred
