// Adding, pausing and removing links.
#include <algorithm>

#include "base/address.h"
#include "base/text.h"
#include "mdc_repl/replication/gateway.h"
#include "mdc_repl/replication/replication.h"
#include "node/cluster/changes.h"
#include "node/runtime/async.h"

namespace kindred::replication {
namespace {

constexpr std::size_t kLongestName = 64;
constexpr Duration kWaitForConnection = std::chrono::seconds(3);

Status check_name(const std::string& name) {
  const auto plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.'; };
  if (!name.empty() && name.size() <= kLongestName && std::ranges::all_of(name, plain)) return Ok{};
  return Error{ErrorCode::invalid, fmt::format("{} cannot name a link; use up to {} letters, digits, '-', '_' and '.'",
                                               quote(name), kLongestName)};
}

Result<LinkSettings> link_to(Border& border, const ClusterConfig& chart, const std::string& name) {
  const auto conflict = [](std::string why) { return Error{ErrorCode::conflict, std::move(why)}; };
  if (chart.cluster == border.home().view->config->cluster) {
    return conflict("that address is a member of this very cluster; give one of the other cluster's");
  }
  if (const Result<const Neighbour*> namesake = border.destination_named(name)) {
    if ((*namesake)->chart.cluster == chart.cluster) return *(*namesake)->outgoing;
    return conflict("a link named " + quote(name) +
                    " goes to another cluster; remove it first, or choose another name");
  }
  if (const Neighbour* known = border.find(chart.cluster); known != nullptr && known->outgoing) {
    return conflict("the link named " + quote(known->outgoing->name) + " goes to that cluster already");
  }
  return LinkSettings{name, border.home().latest_time()};
}

// So that a status which is asked for right afterwards shows the link connected, and the other cluster knows of it.
void await_connection(Border& border, ClusterId cluster, Callback<Ok> done) {
  Loop& loop = border.home().loop;
  const auto check = [&border, &loop, cluster, deadline = loop.now() + kWaitForConnection](const Callback<Next>& next) {
    if (border.spokesman_of(cluster) || loop.now() >= deadline) return next(Next::stop);
    loop.after(std::chrono::milliseconds(20), [next] { next(Next::again); });
  };
  repeat(loop, check, std::move(done));
}

}  // namespace

void Replication::add(const std::string& name, const std::string& address, std::uint64_t bytes_per_second,
                      Callback<Ok> done) {
  if (const Status valid = check_name(name); !valid) return done(valid);
  const Result<Address> parsed = Address::parse(address);
  if (!parsed) return done(parsed.error());
  Border& border = gateway_->border(0);
  const auto link = [&border, name, bytes_per_second, done](const ClusterConfig& chart) {
    Result<LinkSettings> settings = link_to(border, chart, name);
    if (!settings) return done(settings.error());
    settings->bytes_per_second = bytes_per_second;
    const SettingChange change{outgoing_key(chart.cluster), codec::encode(*settings)};
    const Callback<Ok> connect =
        on_success<Ok>(done, [&border, cluster = chart.cluster, done](Ok) { await_connection(border, cluster, done); });
    spread_settings(border.home(), chart_setting(chart), on_success<Ok>(done, [&border, change, connect](Ok) {
                      change_settings(border.home(), {change}, connect);
                    }));
  };
  border.home().view.when_ready(on_success<Ok>(done, [this, peer = parsed->text(), link, done](Ok) {
    gateway_->contacts().identify(peer, on_success<ClusterConfig>(done, link));
  }));
}

void Replication::remove(const std::string& name, Callback<Ok> done) {
  Border& border = gateway_->border(0);
  const Result<const Neighbour*> destination = border.destination_named(name);
  if (destination) return change_settings(border.home(), {{outgoing_key((*destination)->chart.cluster)}}, done);

  std::vector<ClusterId> sources;
  for (const auto& [cluster, neighbour] : border.neighbours()) {
    if (neighbour.incoming && neighbour.chart.name == name) sources.push_back(cluster);
  }
  if (sources.empty()) return done(destination.error());
  // Among namesakes, such as a lost cluster and the one that was built in its place, only the silent are meant.
  if (sources.size() > 1) std::erase_if(sources, [&](ClusterId cluster) { return border.spokesman_of(cluster).ok(); });
  if (sources.empty()) {
    return done(
        Error{ErrorCode::conflict, "several sources are named " + quote(name) + "; remove the link at its source"});
  }
  // The stamp is the least that wins, so that the source's next change of the link wins again.
  Settings removals;
  for (const ClusterId source : sources) {
    removals.entries[incoming_key(source)] = {border.home().view->settings->entries.at(incoming_key(source)).stamp + 1};
  }
  spread_settings(border.home(), std::move(removals), std::move(done));
}

void Replication::set_paused(const std::string& name, bool paused, Callback<Ok> done) {
  Border& border = gateway_->border(0);
  const Result<const Neighbour*> destination = border.destination_named(name);
  if (!destination) return done(destination.error());
  LinkSettings settings = *(*destination)->outgoing;
  settings.paused = paused;
  change_settings(border.home(), {{outgoing_key((*destination)->chart.cluster), codec::encode(settings)}},
                  std::move(done));
}

}  // namespace kindred::replication
