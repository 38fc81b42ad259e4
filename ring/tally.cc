#include "ring/tally.h"

#include <algorithm>
#include <initializer_list>

namespace kindred {
namespace {

struct Demand {
  const char* name;
  std::size_t wanted;
  std::size_t got;
  std::size_t due;
};

std::size_t count(std::span<const Vote> votes, Answer answer, bool owners_only = false) {
  return std::count_if(votes.begin(), votes.end(),
                       [&](Vote vote) { return vote.answer == answer && (vote.owner || !owners_only); });
}

// A demand that can no longer be met fails the request, but only once its count is final.
Verdict judge(std::initializer_list<Demand> demands) {
  Verdict verdict{Verdict::Kind::met};
  for (const Demand& demand : demands) {
    if (demand.got >= demand.wanted) continue;
    if (demand.due == 0) {
      const std::string counts = std::to_string(demand.wanted) + "," + std::to_string(demand.got);
      return {Verdict::Kind::unmet, "{" + std::string(demand.name) + "_val_unsatisfied," + counts + "}"};
    }
    verdict.kind = Verdict::Kind::wait;
  }
  return verdict;
}

}  // namespace

Verdict tally_read(const ReadQuorum& quorum, std::size_t copies, std::span<const Vote> votes, bool found) {
  const auto fit = [copies](std::size_t wanted) { return std::min(wanted, copies); };
  const std::size_t sure = count(votes, Answer::sure);
  const std::size_t due = count(votes, Answer::due);
  const std::size_t owners_due = count(votes, Answer::due, true);
  const std::size_t r = fit(std::max<std::size_t>(quorum.r, 1));

  Verdict verdict = judge({{"pr", fit(quorum.pr), sure, owners_due},
                           {"node_confirms", fit(quorum.node_confirms), sure + count(votes, Answer::unsure), due},
                           {"r", quorum.sloppy ? 0 : r, sure, owners_due}});
  if (verdict.kind != Verdict::Kind::met) return verdict;

  // One owner may have missed a write that a quorum took, so absence needs a majority however small r is.
  const std::size_t enough = found ? r : quorum.notfound_ok ? std::max(r, majority_of(copies)) : copies;
  if (sure >= enough) return verdict;
  if (due > 0) return {Verdict::Kind::wait};
  if (sure > 0) return verdict;
  return found ? Verdict{Verdict::Kind::partial} : judge({{"r", r, 0, 0}});
}

Verdict tally_write(const WriteQuorum& quorum, std::size_t copies, std::span<const Vote> votes) {
  const auto fit = [copies](std::size_t wanted) { return std::min(wanted, copies); };
  const std::size_t sure = count(votes, Answer::sure);
  const std::size_t due = count(votes, Answer::due);
  const std::size_t w = fit(
      quorum.sloppy ? std::max<std::size_t>(std::min<std::size_t>(quorum.w, votes.size()), quorum.least_w) : quorum.w);

  return judge({{"pw", fit(quorum.pw), count(votes, Answer::sure, true), count(votes, Answer::due, true)},
                {"node_confirms", fit(quorum.node_confirms), sure, due},
                {"w", std::max<std::size_t>(w, 1), sure, due}});
}

}  // namespace kindred
