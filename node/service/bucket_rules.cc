#include "node/service/bucket_rules.h"

#include "proto/riak/codes.h"

namespace kindred {
namespace {

struct QuorumWord {
  std::string_view word;
  std::uint32_t number;
};

constexpr QuorumWord kQuorumWords[] = {{"one", riak::kQuorumOne},
                                       {"quorum", riak::kQuorumMajority},
                                       {"all", riak::kQuorumAll},
                                       {"default", riak::kQuorumDefault}};

}  // namespace

std::optional<std::uint32_t> quorum_named(std::string_view word) {
  for (const QuorumWord& known : kQuorumWords) {
    if (known.word == word) return known.number;
  }
  return std::nullopt;
}

std::optional<std::string_view> name_of_quorum(std::uint32_t quorum) {
  for (const QuorumWord& known : kQuorumWords) {
    if (known.number == quorum) return known.word;
  }
  return std::nullopt;
}

}  // namespace kindred
