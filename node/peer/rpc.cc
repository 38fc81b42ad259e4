#include "node/peer/rpc.h"

#include <stdexcept>
#include <utility>

#include "node/peer/batcher.h"

namespace kindred {
namespace {

// One timer serves all calls, which is far cheaper than one each.
constexpr Duration kDeadlineStep = std::chrono::milliseconds(25);

}  // namespace

Rpc::Rpc(Loop& loop, ViewFeed& view, NodeId self, std::uint32_t shard, Send send)
    : loop_(loop), view_(view), shard_(shard), batcher_(std::make_unique<Batcher>(loop, self, std::move(send))) {
  // So that a late reply to an earlier run of this node answers no call of this one.
  last_call_ = loop_.random() >> 16;
  serve<Ping>([](NodeId, Ping, const Callback<Ok>& reply) { reply(Ok{}); });
  view_.subscribe([this](const ClusterView&) {
    if (!held_.empty()) loop_.post([this] { release_held(); });
  });
}

Rpc::~Rpc() = default;

void Rpc::add_handler(MessageKind kind, Handler handler) {
  if (!handlers_.emplace(kind, std::move(handler)).second) throw std::logic_error("two messages have one number");
}

void Rpc::start_call(Target to, MessageKind kind, SharedBytes body, Duration timeout, Priority priority,
                     Callback<std::string_view> done) {
  calls_.emplace(++last_call_, Call{to.node, loop_.now() + timeout, std::move(done)});
  send({.peer = to.node,
        .kind = kind,
        .slot = to.slot,
        .call = last_call_,
        .body = std::move(body),
        .can_wait = priority == Priority::can_wait});
  if (!watching_) watch_deadlines();
}

void Rpc::answer(const Caller& caller, MessageKind kind, std::string body) {
  send({.peer = caller.shard.node,
        .kind = kind,
        .slot = caller.shard.slot,
        .call = caller.call,
        .body = std::move(body),
        .can_wait = caller.can_wait});
}

void Rpc::refuse(const Caller& caller, const Error& error) { answer(caller, MessageKind::error, codec::encode(error)); }

void Rpc::send(Envelope envelope) {
  envelope.reply_slot = shard_;
  envelope.config_version = view_->config->version;
  batcher_->take(std::move(envelope));
}

void Rpc::receive(Envelope envelope) {
  batcher_->heard_from(envelope.peer);
  if (envelope.config_version > view_->config->version) {
    std::erase_if(held_, [this](const Held& held) { return loop_.now() - held.since > kLongestHold; });
    return held_.push_back({loop_.now(), std::move(envelope)});
  }
  if (envelope.kind == MessageKind::peer_lost) {
    last_heard_.erase(envelope.peer);
    return fail_calls([&](const Call& call) { return call.node == envelope.peer; }, ErrorCode::unavailable,
                      "is not answering");
  }
  if (!envelope.is_request()) return finish_call(envelope);

  const Caller caller{{envelope.peer, envelope.reply_slot}, envelope.call, envelope.can_wait};
  const auto handler = handlers_.find(envelope.kind);
  if (handler == handlers_.end()) {
    const std::string number = std::to_string(static_cast<int>(envelope.kind));
    return refuse(caller, {ErrorCode::unsupported, view_->name_of(view_->self) + " knows no message " + number});
  }
  handler->second(caller, envelope.body);
}

void Rpc::release_held() {
  for (Held& held : std::exchange(held_, {})) {
    if (loop_.now() - held.since > kLongestHold) continue;
    if (held.envelope.config_version > view_->config->version) {
      held_.push_back(std::move(held));
    } else {
      receive(std::move(held.envelope));
    }
  }
}

void Rpc::finish_call(const Envelope& reply) {
  const auto call = calls_.find(reply.call);
  if (call == calls_.end() || call->second.node != reply.peer) return;
  const Callback<std::string_view> done = std::move(call->second.done);
  calls_.erase(call);
  last_heard_[reply.peer] = loop_.now();
  if (reply.kind == MessageKind::reply) return done(reply.body.view());
  Error error;
  if (!codec::Reader(reply.body).read(error)) error = {ErrorCode::damaged, "malformed reply"};
  done(std::move(error));
}

bool Rpc::heard_from(NodeId node, Duration within) const {
  const auto heard = last_heard_.find(node);
  return heard != last_heard_.end() && loop_.now() - heard->second <= within;
}

void Rpc::fail_calls(const std::function<bool(const Call&)>& which, ErrorCode code, std::string_view why) {
  std::vector<Call> failed;
  for (auto entry = calls_.begin(); entry != calls_.end();) {
    if (which(entry->second)) {
      failed.push_back(std::move(entry->second));
      entry = calls_.erase(entry);
    } else {
      ++entry;
    }
  }
  for (const Call& call : failed) call.done(Error{code, view_->name_of(call.node) + " " + std::string(why)});
}

void Rpc::watch_deadlines() {
  watching_ = true;
  loop_.after(kDeadlineStep, [this] {
    const Instant now = loop_.now();
    fail_calls([now](const Call& call) { return call.deadline <= now; }, ErrorCode::timeout, "did not answer in time");
    watching_ = false;
    if (!calls_.empty()) watch_deadlines();
  });
}

std::vector<Target> shards_of(const Member& member) {
  std::vector<Target> shards;
  for (std::uint32_t shard = 0; shard < member.shards; ++shard) shards.push_back({member.id, shard});
  return shards;
}

std::vector<Target> shards_of_members_up(const ClusterView& view) {
  std::vector<Target> shards;
  for (const Member& member : view.config->members) {
    if (!view.is_up(member.id)) continue;
    for (const Target shard : shards_of(member)) shards.push_back(shard);
  }
  return shards;
}

}  // namespace kindred
