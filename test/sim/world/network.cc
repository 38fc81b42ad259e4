#include "test/sim/world/network.h"

#include <algorithm>
#include <utility>

namespace kindred::sim {

Network::Link& Network::link(const std::string& from, const std::string& to) {
  const auto [entry, added] = links_[from].try_emplace(to);
  if (added) entry->second.to = to;
  return entry->second;
}

void Network::send(const std::string& from, const std::string& to, std::string frame) {
  Random& random = scheduler_.random();
  Link& way = link(from, to);
  scheduler_.witness(frame);
  ++way.traffic.frames;
  way.traffic.bytes += frame.size();
  if (random.percent(weather_.echo_percent)) way.echoes.push_back(frame);
  if (way.cut == Cut::hold) {
    way.held.push_back(std::move(frame));
  } else if (!way.cut && !random.percent(weather_.loss_percent)) {
    if (random.percent(weather_.duplicate_percent)) carry(way, frame);
    carry(way, std::move(frame));
  }
}

void Network::carry(Link& link, std::string frame) {
  Duration arrival = scheduler_.now() + scheduler_.random().between(weather_.least_delay, weather_.most_delay);
  if (!weather_.reorder) link.last_arrival = arrival = std::max(arrival, link.last_arrival);
  scheduler_.at(arrival, Owner::world, [this, &link, frame = std::move(frame)]() mutable {
    if (const auto receiver = receivers_.find(link.to); receiver != receivers_.end()) {
      receiver->second(std::move(frame));
    }
  });
}

void Network::cut(const std::string& from, const std::string& to, Cut how) { link(from, to).cut = how; }

void Network::mend(const std::string& from, const std::string& to) { mend(link(from, to)); }

void Network::mend(Link& link) {
  link.cut.reset();
  for (std::string& frame : std::exchange(link.held, {})) carry(link, std::move(frame));
}

void Network::mend_all() {
  for (auto& [from, links] : links_) {
    for (auto& [to, link] : links) mend(link);
  }
}

void Network::release_echoes() {
  for (auto& [from, links] : links_) {
    for (auto& [to, link] : links) {
      for (std::string& frame : std::exchange(link.echoes, {})) carry(link, std::move(frame));
    }
  }
}

Traffic Network::traffic() const {
  Traffic total;
  for (const auto& [from, links] : links_) {
    for (const auto& [to, link] : links) {
      total.frames += link.traffic.frames;
      total.bytes += link.traffic.bytes;
    }
  }
  return total;
}

}  // namespace kindred::sim
