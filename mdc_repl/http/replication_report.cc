#include "mdc_repl/http/replication_report.h"

#include <fmt/core.h>

#include "base/units.h"
#include "node/runtime/async.h"

namespace kindred {
namespace {

constexpr Duration kWorryingLag = std::chrono::minutes(1);

double in_seconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }

Json seconds_or_null(std::optional<Duration> duration) { return duration ? Json(in_seconds(*duration)) : Json(); }

Json::Object with_cluster(Json::Object entry, const replication::LinkedClusterStatus& other) {
  entry.insert(entry.end(), {{"cluster", other.cluster},
                             {"connected", other.members_up > 0},
                             {"members", other.members},
                             {"members_up", other.members_up}});
  return entry;
}

Json link_json(const replication::LinkStatus& link) {
  const replication::FeedFigures& figures = link.figures;
  Json::Array refusals;
  for (const auto& [key, reason] : figures.refusals) {
    refusals.emplace_back(
        Json::Object{{"type", key.bucket.type}, {"bucket", key.bucket.name}, {"key", key.name}, {"reason", reason}});
  }
  Json::Object entry = with_cluster({{"name", link.name}}, link.destination);
  entry.insert(entry.end(), {{"paused", link.paused},
                             {"bandwidth", link.bytes_per_second},
                             {"pending", figures.pending},
                             {"lag_seconds", seconds_or_null(figures.lag)},
                             {"seconds_since_comparison", seconds_or_null(figures.since_comparison)},
                             {"seconds_since_clean_comparison", seconds_or_null(figures.since_clean_comparison)},
                             {"objects_sent", figures.objects_sent},
                             {"bytes_sent", figures.bytes_sent},
                             {"digest_bytes", figures.digest_bytes},
                             {"refused", figures.refused},
                             {"refusals", refusals},
                             {"problem", figures.problem.empty() ? Json() : Json(figures.problem)}});
  return entry;
}

void advise_on_link(const replication::LinkStatus& link, std::vector<std::string>& notes) {
  if (link.paused) {
    notes.push_back(fmt::format(
        "Link {0} is paused, so its cluster falls behind. Run `kindred replication resume {0}`.", link.name));
  } else if (link.destination.members_up == 0) {
    notes.push_back(fmt::format(
        "Link {} cannot reach its cluster. Check that cluster and the network; writes wait here until then.",
        link.name));
  } else if (link.figures.lag >= kWorryingLag) {
    notes.push_back(
        fmt::format("Link {} is {} behind. If that keeps growing, raise its bandwidth limit or check the "
                    "other cluster's status.",
                    link.name, format_duration(link.figures.lag)));
  }
  if (link.figures.refused > 0) {
    notes.push_back(
        fmt::format("Link {0} has objects that its cluster refuses. `kindred replication status` says why; "
                    "mend that, then run `kindred replication sync {0}`.",
                    link.name));
  }
}

http::StatusPart status_of_links(const replication::ReplicationStatus& status) {
  http::StatusPart part;
  Json::Array destinations;
  Json::Array sources;
  for (const replication::LinkStatus& link : status.links) {
    destinations.push_back(link_json(link));
    advise_on_link(link, part.notes);
  }
  for (const auto& source : status.sources) sources.emplace_back(with_cluster({}, source));
  part.members = {{"replication", destinations}, {"replication_sources", sources}};
  return part;
}

Metrics metrics_of_links(const replication::ReplicationStatus& status) {
  Metrics out;
  for (const replication::LinkStatus& link : status.links) {
    const Metrics::Labels labels{{"link", link.name}};
    const replication::FeedFigures& figures = link.figures;
    out.gauge("kindred_replication_connected", "Whether this node reaches the link's cluster",
              link.destination.members_up > 0, labels);
    out.gauge("kindred_replication_paused", "Whether the link is paused", link.paused, labels);
    out.gauge("kindred_replication_pending", "Keys that this node has yet to send", figures.pending, labels);
    out.gauge("kindred_replication_lag_seconds", "How long the oldest of them has waited", in_seconds(figures.lag),
              labels);
    out.gauge("kindred_replication_refused", "Objects that the link's cluster will not take", figures.refused, labels);
    out.counter("kindred_replication_sent_objects_total", "Objects sent", figures.objects_sent, labels);
    out.counter("kindred_replication_sent_bytes_total", "Bytes of objects sent", figures.bytes_sent, labels);
  }
  return out;
}

}  // namespace

http::Reporter replication_reporter(replication::Replication& links) {
  using Scope = replication::Replication::Scope;
  const auto reporting = [&links]<typename Report>(Scope scope,
                                                   Report (*report)(const replication::ReplicationStatus&)) {
    return [&links, scope, report](const Callback<Report>& done) {
      links.status(on_success<replication::ReplicationStatus>(
                       done, [report, done](const auto& status) { done(report(status)); }),
                   scope);
    };
  };
  return {reporting(Scope::cluster, status_of_links), reporting(Scope::this_node, metrics_of_links)};
}

}  // namespace kindred
