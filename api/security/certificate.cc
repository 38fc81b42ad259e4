#include "api/security/certificate.h"

#include <fstream>
#include <sstream>

namespace kindred {

Status Certificate::load() {
  tried_ = digest_of_files();
  Result<tls::Context> loaded = tls::Context::for_server(options_.certificate_file, options_.key_file);
  if (!loaded) return loaded.error();
  const std::lock_guard lock(mutex_);
  context_ = *std::move(loaded);
  return Ok{};
}

void Certificate::refresh() {
  if (digest_of_files() == tried_) return;
  if (const Status loaded = load(); !loaded) {
    return log_.warning("keeping the present TLS certificate: {}", loaded.error().message);
  }
  log_.info("new connections get the TLS certificate that is now in {}", options_.certificate_file);
}

tls::Context Certificate::context() const {
  const std::lock_guard lock(mutex_);
  return *context_;
}

// Of their bytes, since tools that renew certificates may keep a file's time, or only move a link.
std::size_t Certificate::digest_of_files() const {
  std::ostringstream bytes;
  bytes << std::ifstream(options_.certificate_file).rdbuf() << std::ifstream(options_.key_file).rdbuf();
  return std::hash<std::string>()(bytes.str());
}

}  // namespace kindred
