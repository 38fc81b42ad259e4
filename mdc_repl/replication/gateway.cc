#include "mdc_repl/replication/gateway.h"

#include <snappy.h>

#include "mdc_repl/replication/inquiry.h"

namespace kindred::replication {
namespace {

std::string compressed(std::string_view bytes) {
  std::string packed;
  snappy::Compress(bytes.data(), bytes.size(), &packed);
  return packed;
}

// It is checked first, since Snappy would set aside as much memory as the first bytes claim.
std::optional<std::string> uncompressed(std::string_view packed) {
  std::string bytes;
  const bool valid = snappy::IsValidCompressedBuffer(packed.data(), packed.size()) &&
                     snappy::Uncompress(packed.data(), packed.size(), &bytes);
  return valid ? std::optional(std::move(bytes)) : std::nullopt;
}

// A cluster that may not be a source answers calls, and takes part in the removal of tombstones.
bool needs_no_source(MessageKind kind) {
  return kind == MessageKind::reply || kind == MessageKind::error || kind == Inquiry::kKind || kind == Ping::kKind;
}

}  // namespace

Gateway::Gateway(const std::vector<ShardContext*>& shards, Links& links) : links_(links) {
  for (ShardContext* shard : shards) {
    borders_.push_back(std::make_unique<Border>(
        *shard, [this, index = shard->index](std::vector<Envelope> envelopes) { pack(index, std::move(envelopes)); }));
  }
  contacts_ = std::make_unique<Contacts>(border(0), links_, [this](NodeId node, bool up) { announce(node, up); });
  links_.on_frame(FrameKind::parcel, [this](const Stamp& stamp, const PeerRights& sender, std::string_view rest) {
    receive(stamp, sender, rest);
  });
}

void Gateway::run_on(std::size_t shard, std::size_t from, Task task) {
  shard == from ? task() : border(shard).home().loop.post(std::move(task));
}

void Gateway::pack(std::uint32_t shard, std::vector<Envelope> envelopes) {
  for (Envelope& envelope : envelopes) envelope.body = compressed(envelope.body);
  run_on(0, shard, [this, envelopes = std::move(envelopes)]() mutable {
    for (Envelope& envelope : envelopes) send(std::move(envelope));
  });
}

void Gateway::send(Envelope envelope) {
  const bool is_request = envelope.kind != MessageKind::reply && envelope.kind != MessageKind::error;
  const Contacts::Contact* contact = contacts_->find(envelope.peer);
  if (contact != nullptr && (contact->up || !is_request)) {
    return links_.send_abroad(contact->address, contact->cluster_name, FrameKind::parcel, envelope.peer,
                              contact->pulse.theirs, codec::encode(envelope));
  }
  if (!is_request) return;
  const Error error{ErrorCode::unavailable, border(0).abroad().view->name_of(envelope.peer) + " is down"};
  deliver(
      {envelope.peer, MessageKind::error, envelope.reply_slot, 0, envelope.call, 0, compressed(codec::encode(error))});
}

void Gateway::receive(const Stamp& stamp, const PeerRights& sender, std::string_view rest) {
  if (!contacts_->admit(stamp, sender)) return;
  Result<Envelope> envelope = codec::decode<Envelope>(rest);
  if (!envelope || !(sender.source || needs_no_source(envelope->kind))) return;
  envelope->peer = stamp.from;
  envelope->config_version = 0;  // It is another cluster's, and nothing to wait for.
  deliver(std::move(*envelope));
}

void Gateway::deliver(Envelope envelope) {
  const std::size_t shard = envelope.slot % borders_.size();
  run_on(shard, 0, [this, shard, envelope = std::move(envelope)]() mutable {
    std::optional<std::string> body = uncompressed(envelope.body);
    if (!body) return;
    envelope.body = std::move(*body);
    border(shard).abroad().rpc.receive(std::move(envelope));
  });
}

void Gateway::announce(NodeId node, bool up) {
  for (std::uint32_t shard = 0; shard < borders_.size(); ++shard) {
    border(shard).home().loop.post([&side = border(shard), node, up, nodes = contacts_->up()] {
      side.set_up(nodes);
      if (!up) side.abroad().rpc.receive({node, MessageKind::peer_lost});
    });
  }
}

}  // namespace kindred::replication
