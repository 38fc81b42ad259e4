#include "mdc_repl/replication/link_rules.h"

#include <snappy.h>

#include "mdc_repl/replication/settlement_request.h"

namespace kindred::replication {
namespace {

// A cluster that may not be a source answers calls, and takes part in the removal of tombstones.
bool may_send(const PeerRights& sender, MessageKind kind) {
  return sender.source || kind == MessageKind::reply || kind == MessageKind::error ||
         kind == SettlementRequest::kKind || kind == Ping::kKind;
}

void pack(Envelope& envelope) {
  const std::string_view plain = envelope.body;
  std::string packed;
  snappy::Compress(plain.data(), plain.size(), &packed);
  envelope.body = std::move(packed);
}

bool unpack(Envelope& envelope) {
  envelope.config_version = 0;  // It is another cluster's, and nothing to wait for.
  const std::string_view packed = envelope.body;
  std::string plain;
  // It is checked first, since Snappy would set aside as much memory as the first bytes claim.
  if (!snappy::IsValidCompressedBuffer(packed.data(), packed.size()) ||
      !snappy::Uncompress(packed.data(), packed.size(), &plain)) {
    return false;
  }
  envelope.body = std::move(plain);
  return true;
}

}  // namespace

LinkRules rules_between_clusters() {
  return {.kind = FrameKind::remote_envelope,
          .beats_until_down = 8,  // More than within a cluster, because the network is slower.
          .frame_bytes = 0,
          .may_send = may_send,
          .pack = pack,
          .unpack = unpack};
}

}  // namespace kindred::replication
