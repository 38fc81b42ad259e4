#include "cli/replication_routes.h"

#include "node/api/http/cluster_json.h"
#include "node/node.h"
#include "node/runtime/async.h"

namespace kindred {
namespace {

Json seconds_or_null(std::optional<Duration> duration) {
  return duration ? Json(std::chrono::duration<double>(*duration).count()) : Json();
}

Json::Object with_neighbour(Json::Object entry, const replication::NeighbourStatus& other) {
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
  Json::Object entry = with_neighbour({{"name", link.name}}, link.destination);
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

Json sync_json(const replication::SyncSummary& summary) {
  return Json::Object{{"finished", true},
                      {"objects_sent", summary.objects_sent},
                      {"object_bytes", summary.object_bytes},
                      {"digest_bytes", summary.digest_bytes},
                      {"refused", summary.refused},
                      {"skipped", Json::Array(summary.skipped.begin(), summary.skipped.end())}};
}

void respond_with_status(replication::Replication& links, Json::Object document, const Callback<http::Response>& done) {
  links.status(on_success<replication::ReplicationStatus>(
      done, [document = std::move(document), done](const replication::ReplicationStatus& status) mutable {
        Json::Array destinations;
        Json::Array sources;
        for (const auto& link : status.links) destinations.push_back(link_json(link));
        for (const auto& source : status.sources) sources.emplace_back(with_neighbour({}, source));
        document.insert(document.end(), {{"replication", destinations}, {"replication_sources", sources}});
        done(http::json_response(document));
      }));
}

// A change is answered with the status that it led to.
Callback<Ok> then_status(replication::Replication& links, const Callback<http::Response>& done) {
  return on_success<Ok>(done, [&links, done](Ok) { respond_with_status(links, {}, done); });
}

void start_sync(replication::Replication& links, const std::string& name, const Json& body,
                const Callback<http::Response>& done) {
  if (body["wait"].is_true()) {
    const auto report = [done](const replication::SyncSummary& summary) {
      done(http::json_response(sync_json(summary)));
    };
    return links.sync(name, on_success<replication::SyncSummary>(done, report));
  }
  if (const Status able = links.can_sync(name); !able) return done(able.error());
  links.sync(name, [](const Result<replication::SyncSummary>&) {});  // Status tells how it goes.
  http::Response begun = http::json_response(Json::Object{{"finished", false}});
  begun.status = 202;
  done(begun);
}

}  // namespace

void add_replication_routes(http::Router& routes, Node& node, replication::Replication& links) {
  using Done = const Callback<http::Response>&;
  using Name = const std::string&;
  const auto add = [&](std::string_view method, std::string_view path,
                       std::function<void(Name, const Json& body, Done)> handle) {
    routes.add(method, path, Access::administer,
               http::on_first_shard(node, [handle = std::move(handle)](const http::Request& request, Done done) {
                 const Result<Json> body = request.body.empty() ? Json() : Json::parse(request.body);
                 body ? handle(request.capture("name").value_or(""), *body, done) : done(body.error());
               }));
  };
  add("GET", "/admin/status", [&node, &links](Name, const Json&, Done done) {
    node.admin().status(on_success<ClusterStatus>(done, [&links, done](const ClusterStatus& status) {
      respond_with_status(links, *http::to_json(status).if_object(), done);
    }));
  });
  add("GET", "/admin/replication", [&links](Name, const Json&, Done done) { respond_with_status(links, {}, done); });
  add("PUT", "/admin/replication/{name}", [&links](Name name, const Json& body, Done done) {
    const Json& bandwidth = body["bandwidth"];
    if (bandwidth && bandwidth != Json(bandwidth.count())) {
      return done(Error{ErrorCode::invalid, "bandwidth must be a whole number of bytes a second, or 0 for no limit"});
    }
    links.add(name, body["address"].text(), bandwidth.count(), then_status(links, done));
  });
  add("DELETE", "/admin/replication/{name}",
      [&links](Name name, const Json&, Done done) { links.remove(name, then_status(links, done)); });
  add("POST", "/admin/replication/{name}/pause",
      [&links](Name name, const Json&, Done done) { links.set_paused(name, true, then_status(links, done)); });
  add("POST", "/admin/replication/{name}/resume",
      [&links](Name name, const Json&, Done done) { links.set_paused(name, false, then_status(links, done)); });
  add("POST", "/admin/replication/{name}/sync",
      [&links](Name name, const Json& body, Done done) { start_sync(links, name, body, done); });
}

}  // namespace kindred
