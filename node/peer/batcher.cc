#include "node/peer/batcher.h"

#include <iterator>
#include <utility>

namespace kindred {
namespace {

constexpr Duration kLongestWaitToLeave = std::chrono::milliseconds(1);

}  // namespace

void Batcher::take(Parcel envelope) {
  Peer& peer = peers_[envelope.peer];
  const bool local = envelope.peer == self_;
  const bool urgent_request = !envelope.can_wait && envelope.is_request() && !local;
  const bool now = local || (urgent_request ? !peer.owes_answer : !envelope.can_wait);
  peer.has_request |= urgent_request;
  peer.waiting.push_back(std::move(envelope));
  now ? make_due(peer) : watch();
}

void Batcher::heard_from(NodeId node) {
  Peer& peer = peers_[node];
  peer.owes_answer = false;
  if (peer.has_request) make_due(peer);
}

void Batcher::make_due(Peer& peer) {
  if (std::exchange(peer.due, true)) return;
  if (due_.empty()) loop_.post_last([this] { send_due(); });
  due_.push_back(&peer);
}

void Batcher::send_due() {
  std::size_t count = 0;
  for (const Peer* peer : due_) count += peer->waiting.size();
  std::vector<Parcel> envelopes;
  envelopes.reserve(count);
  for (Peer* peer : due_) {
    std::ranges::move(peer->waiting, std::back_inserter(envelopes));
    peer->waiting.clear();
    peer->owes_answer |= std::exchange(peer->has_request, false);
    peer->due = false;
  }
  due_.clear();
  send_(std::move(envelopes));
}

void Batcher::watch() {
  if (std::exchange(watching_, true)) return;
  loop_.after(kLongestWaitToLeave, [this] {
    watching_ = false;
    for (auto& [node, peer] : peers_) {
      if (!peer.waiting.empty()) make_due(peer);
    }
  });
}

}  // namespace kindred
