#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "client/detail/connection.h"

namespace kindred {

// One connection's protocol, with one request at a time under way. It is all that differs between the servers that
// the load generator drives.
class WireDialect {
 public:
  struct Reply {
    enum class Kind { incomplete, done, not_found, refused };

    Kind kind = Kind::incomplete;
    std::string refusal;
  };

  virtual ~WireDialect() = default;

  virtual void append_read(std::string& out, const std::string& key) = 0;

  // Carries the context of the read before it, if there was one.
  virtual void append_write(std::string& out, const std::string& key, std::string_view value) = 0;

  // Reads what has come, without waiting. After an error the connection is of no use.
  virtual Result<Reply> receive(client::Connection& connection) = 0;
};

// Riak's protobuf API, with the bucket's own quorums.
[[nodiscard]] std::unique_ptr<WireDialect> make_riak_dialect(const std::string& type, const std::string& bucket,
                                                             const std::string& index);

// A write is SET and WAIT 1 0, sent together: it ends when one replica has it too.
[[nodiscard]] std::unique_ptr<WireDialect> make_redis_dialect(const std::string& key_prefix);

}  // namespace kindred
