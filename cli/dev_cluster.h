#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "cli/command.h"
#include "cli/signals.h"

namespace kindred {

// Real `kindred serve` processes on this machine, as children of this one. They stop when this is destroyed, or when
// this process dies.
class DevCluster {
 public:
  // Ten consecutive ports are set aside for each protocol.
  static constexpr unsigned kMaxNodes = 10;

  struct Plan {
    std::string cluster;
    std::string name_prefix;  // "n" for n1, n2 and so on.
    unsigned size = 0;
    std::string folder;
    unsigned first_pb_port = 0;  // HTTP ports are 10 above these, and peer ports 100.
    std::vector<std::string> extra_flags;
    bool is_backup = false;
  };

  struct Member {
    std::string name;
    Address pb;
    Address http;
    Address peer;
    std::string log_path;
    std::vector<std::string> command;
    pid_t pid = 0;  // Zero unless it is running.
  };

  explicit DevCluster(Plan plan);
  DevCluster(const DevCluster&) = delete;
  ~DevCluster();

  // Returns when every node serves requests. It fails if one exits, or a signal other than SIGCHLD comes first.
  Status start(const Signals& signals);

  // The members whose process has ended since the last call.
  std::vector<const Member*> reap();

  [[nodiscard]] const std::vector<Member>& members() const { return members_; }

 private:
  [[nodiscard]] Status prepare_folder() const;
  Status wait_until_ready(const Signals& signals);

  Plan plan_;
  std::vector<Member> members_;
};

}  // namespace kindred
