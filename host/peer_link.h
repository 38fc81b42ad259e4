#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <zmq.hpp>

#include "base/time.h"
#include "host/dialler.h"
#include "host/queue_meters.h"

namespace kindred {

// The outgoing queue and connection to one address. Frames wait a moment for a connection, and are dropped when it
// breaks, so that a peer that returns is not sent what was meant for it long ago.
class PeerLink {
 public:
  PeerLink(Dialler dialler, QueueMeter meter, std::uint64_t max_queued_bytes);

  Dialler& dialler() { return dialler_; }
  [[nodiscard]] const Dialler& dialler() const { return dialler_; }

  // Drops the frame if too much is queued already.
  void send(std::string frame, Instant now);

  // To be called soon, and again, while frames are waiting.
  void flush(Instant now);
  [[nodiscard]] std::uint64_t queued_bytes() const { return *queued_bytes_; }
  [[nodiscard]] bool frames_waiting() const { return !waiting_.empty(); }

 private:
  struct Waiting {
    zmq::message_t message;
    Instant since;
  };

  Dialler dialler_;
  std::uint64_t max_queued_bytes_;
  QueueMeter queued_bytes_;
  std::deque<Waiting> waiting_;
};

}  // namespace kindred
