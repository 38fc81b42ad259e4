#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "test/sim/world/scheduler.h"

namespace kindred::sim {

// What the network does to every frame that it lets through.
struct Weather {
  Duration least_delay{100};
  Duration most_delay{500};
  bool reorder = false;  // Otherwise frames between two addresses keep their order, as on one connection.
  unsigned loss_percent = 0;
  unsigned duplicate_percent = 0;
  unsigned echo_percent = 0;  // Frames of which a copy is kept for release_echoes().
};

enum class Cut {
  drop,  // Frames vanish.
  hold,  // Frames wait, and arrive when the cut is mended, however late that is.
};

struct Traffic {
  std::uint64_t frames = 0;
  std::uint64_t bytes = 0;
};

// Carries frames between addresses. A frame goes to whoever has the address when it arrives.
class Network {
 public:
  using Receiver = std::function<void(std::string frame)>;

  explicit Network(Scheduler& scheduler) : scheduler_(scheduler) {}

  void listen(const std::string& address, Receiver receiver) { receivers_[address] = std::move(receiver); }
  void close(const std::string& address) { receivers_.erase(address); }
  void send(const std::string& from, const std::string& to, std::string frame);

  Weather& weather() { return weather_; }

  // In one direction only. Frames that are on their way still arrive.
  void cut(const std::string& from, const std::string& to, Cut how = Cut::drop);
  void mend(const std::string& from, const std::string& to);
  void mend_all();

  // Delivers the copies that were kept of old frames.
  void release_echoes();

  // What has been sent, whether or not it arrived.
  [[nodiscard]] Traffic traffic() const;
  [[nodiscard]] Traffic traffic(const std::string& from, const std::string& to) { return link(from, to).traffic; }

 private:
  struct Link {
    std::string to;
    std::optional<Cut> cut;
    std::vector<std::string> held;
    std::vector<std::string> echoes;
    Duration last_arrival{};
    Traffic traffic;
  };

  Link& link(const std::string& from, const std::string& to);
  void carry(Link& link, std::string frame);
  void mend(Link& link);

  Scheduler& scheduler_;
  Weather weather_;
  std::map<std::string, Receiver> receivers_;
  std::map<std::string, std::map<std::string, Link>> links_;
};

}  // namespace kindred::sim
