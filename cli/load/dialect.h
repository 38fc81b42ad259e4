#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/result.h"

namespace kindred {

// One connection's protocol, with one request at a time under way. It is all that differs between the servers that
// the load generator drives.
class Dialect {
 public:
  enum class Reply { done, not_found };

  virtual ~Dialect() = default;

  virtual void append_read(std::string& out, const std::string& key) = 0;

  // Carries the context of the read before it, if there was one.
  virtual void append_write(std::string& out, const std::string& key, std::string_view value) = 0;

  // Where the next bytes from the server should be read to.
  virtual std::span<char> space() = 0;

  // Empty until the whole reply has come.
  virtual std::optional<Result<Reply>> received(std::size_t bytes) = 0;
};

// Riak's protobuf API, with the bucket's own quorums.
[[nodiscard]] std::unique_ptr<Dialect> make_riak_dialect(const std::string& type, const std::string& bucket,
                                                         const std::string& index);

// A write is SET and WAIT 1 0, sent together: it ends when one replica has it too.
[[nodiscard]] std::unique_ptr<Dialect> make_redis_dialect(const std::string& key_prefix);

}  // namespace kindred
