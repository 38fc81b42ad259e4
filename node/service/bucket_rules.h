#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace kindred {

// The properties that steer requests to one bucket. A quorum is a count or one of riak::kQuorum*.
struct BucketRules {
  std::uint32_t n_val = 0;
  std::uint32_t r = 0;
  std::uint32_t pr = 0;
  std::uint32_t w = 0;
  std::uint32_t dw = 0;
  std::uint32_t pw = 0;
  std::uint32_t rw = 0;
  std::uint32_t node_confirms = 0;
  bool notfound_ok = true;
  bool keeps_siblings = false;
  std::chrono::seconds ttl{0};  // Zero for never.
  std::string datatype;         // Empty for none.
  std::uint32_t hll_precision = 0;
  std::string document_kind;
  std::string kind_seen;    // Of the chat documents that this shard has found in the bucket, if it has looked.
  std::string destination;  // Empty if writes make no jobs.
  bool last_write_wins = false;
  std::chrono::seconds retention{0};  // How long channels and archives keep a message. Zero for ever.
  std::uint32_t owners = 0;           // Of each key, as data is placed now. With few members, fewer than `n_val`.
};

// Between the words one, quorum, all and default, and the numbers that stand for them.
[[nodiscard]] std::optional<std::uint32_t> quorum_named(std::string_view word);
[[nodiscard]] std::optional<std::string_view> name_of_quorum(std::uint32_t quorum);

}  // namespace kindred
