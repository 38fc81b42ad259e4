#pragma once

#include <map>

#include "node/cluster/admission.h"
#include "node/peer/links.h"

namespace kindred {

// Decides whose hellos are listened to, and keeps a note for status of each node that was turned away.
//
// A member is believed at a new address only after its old one has been greeted for some heartbeats and stayed
// silent. If the old one answers meanwhile, two processes have one id, and the newer is told to fence itself. So is a
// copy that was made before the member's latest start, even while the member is down.
class HelloFilter {
 public:
  struct Verdict {
    bool listen = false;
    bool identify = false;    // Though it is not listened to, tell it who this node is.
    std::string original_at;  // Where the member that it claims to be has answered.
  };

  HelloFilter(ShardContext& shard, const Links& links, const Admission& admission)
      : shard_(shard), links_(links), admission_(admission) {}

  [[nodiscard]] Verdict judge(const Stamp& stamp, const Hello& heard);
  void beat();

  [[nodiscard]] bool has_rejected(const std::string& address) const { return notes_.contains(address); }
  [[nodiscard]] std::vector<std::string> notes() const;

 private:
  struct Claim {
    std::uint64_t run = 0;
    Instant since;
    std::uint64_t first_beat = 0;
    std::uint64_t last_beat = 0;
    std::string original_at;
  };
  struct Note {
    std::string text;
    std::uint64_t last_beat = 0;
  };

  [[nodiscard]] Verdict judge_address(NodeId id, const std::string& address, std::uint64_t run);
  void note_other_cluster(const Hello& heard);
  void note_copy(NodeId id, const std::string& address);
  void note(const std::string& address, std::string text);

  ShardContext& shard_;
  const Links& links_;
  const Admission& admission_;
  std::map<std::pair<NodeId, std::string>, Claim> claims_;  // By member and claimed address.
  std::map<std::string, Note> notes_;                       // By address.
  std::map<NodeId, std::uint64_t> starts_;                  // Each member's latest count of starts.
  LogLimiter warnings_;
  std::uint64_t beats_ = 0;
};

}  // namespace kindred
