#pragma once

#include <span>
#include <string>

#include "ring/quorum.h"

// Decides when a request has heard enough. Pure: a coordinator describes the replies so far, and acts on the verdict.
namespace kindred {

enum class Answer {
  due,
  refused,  // It is reachable, but failed or ran out of time.
  unsure,   // To a read: it is a stand-in, is filling or is damaged, so what it lacks proves nothing.
  sure,     // To a read: a filled owner answered. To a write: the write is durable there.
};

// One reachable node that was asked. Unreachable owners have no vote.
struct Vote {
  bool owner = false;
  Answer answer = Answer::due;
};

struct Verdict {
  enum class Kind { wait, met, partial, unmet };

  Kind kind = Kind::wait;
  std::string shortfall;  // If unmet, in Riak's words: {pr_val_unsatisfied,2,1}.
};

// `copies` is how many owners the key has, reachable or not. `found` is whether any reply holds something.
[[nodiscard]] Verdict tally_read(const ReadQuorum& quorum, std::size_t copies, std::span<const Vote> votes, bool found);
[[nodiscard]] Verdict tally_write(const WriteQuorum& quorum, std::size_t copies, std::span<const Vote> votes);

}  // namespace kindred
