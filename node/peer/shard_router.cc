#include "node/peer/shard_router.h"

namespace kindred {

ShardRouter::Line::Line(ShardRouter& board, const NodeOptions& options, Host& host, std::uint32_t index,
                        std::uint32_t count)
    : rpc(host.loop(index), view, board.self_, index,
          [&board, index](std::vector<Envelope> envelopes) { board.send(index, std::move(envelopes)); }),
      context{options, index, count, host.loop(index), host.log(), rpc, view} {}

ShardRouter::ShardRouter(const NodeOptions& options, Host& host, std::uint32_t shard_count,
                         const ClusterView& first_view)
    : self_(first_view.self) {
  for (std::uint32_t index = 0; index < shard_count; ++index) {
    lines_.push_back(std::make_unique<Line>(*this, options, host, index, shard_count));
    lines_.back()->view.publish(first_view);
  }
  links_ = std::make_unique<Links>(context(0), host.transport(),
                                   [this](std::vector<Envelope> envelopes) { deliver(0, std::move(envelopes)); });
}

void ShardRouter::run_on(std::uint32_t shard, std::uint32_t from, Task task) {
  shard == from ? task() : context(shard).loop.post(std::move(task));
}

// The first shard comes last: what it does about the view must not reach another shard before the view does.
void ShardRouter::publish(const ClusterView& view) {
  for (auto shard = static_cast<std::uint32_t>(lines_.size()); shard-- > 0;) {
    run_on(shard, 0, [this, shard, view] { lines_[shard]->view.publish(view); });
  }
}

void ShardRouter::send(std::uint32_t from, std::vector<Envelope> envelopes) {
  std::vector<Envelope> local;
  const auto is_local = [this](const Envelope& envelope) { return envelope.peer == self_; };
  for (Envelope& envelope : envelopes) {
    if (is_local(envelope)) local.push_back(std::move(envelope));
  }
  std::erase_if(envelopes, is_local);
  if (!envelopes.empty()) {
    run_on(0, from, [this, remote = std::move(envelopes)]() mutable { links_->send(std::move(remote)); });
  }
  if (!local.empty()) deliver(from, std::move(local));
}

void ShardRouter::deliver(std::uint32_t from, std::vector<Envelope> envelopes) {
  std::vector<std::vector<Envelope>> sorted(lines_.size());
  if (lines_.size() == 1) {
    sorted.front() = std::move(envelopes);
  } else {
    for (Envelope& envelope : envelopes) sorted[envelope.slot % lines_.size()].push_back(std::move(envelope));
  }
  for (std::uint32_t shard = 0; shard < lines_.size(); ++shard) {
    if (sorted[shard].empty()) continue;
    run_on(shard, from, [this, shard, batch = std::move(sorted[shard])]() mutable {
      for (Envelope& envelope : batch) lines_[shard]->rpc.receive(std::move(envelope));
    });
  }
}

}  // namespace kindred
