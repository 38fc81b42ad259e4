#include "api/http/parameters.h"
#include "api/replies.h"
#include "delivery/archive.h"
#include "delivery/archive_counts.h"
#include "delivery/http/definition.h"
#include "delivery/http/json.h"
#include "delivery/http/routes.h"
#include "node/service/service.h"
#include "node/view/view.h"

namespace kindred::delivery {
namespace {

// Parsed JSON can be many times the size of its text.
constexpr std::size_t kLargestDefinitionBody = 64 * kKiB;

// The request lasts until the handler has ended.
using AdminHandler = Async<Json> (*)(JobStore store, const http::Request& request);

Async<Json> show_all(JobStore store, const http::Request& /*request*/) {
  const Statuses all = co_await list_destinations(store, Driven::anywhere);
  co_return Json(Json::Object{{"destinations", to_json(all)}});
}

// Also the answer to a change.
Async<Json> show_one(JobStore store, const http::Request& /*request*/) {
  Async<DestinationStatus> asking(
      [&](const auto& done) { describe_destination(store.shard(), store.destination(), done); });
  const DestinationStatus status = co_await std::move(asking);
  const Statuses counted = co_await count_archives(store, Statuses(1, status));
  co_return to_json(counted.front());
}

Async<Json> define(JobStore store, const http::Request& request) {
  if (request.body.size() > kLargestDefinitionBody) {
    co_return Error{ErrorCode::too_large, "the body may be at most 64 KiB of JSON"};
  }
  const Json body = co_await Json::parse(request.body);
  const auto change = [&](std::optional<Destination> present) {
    return apply_definition(store.destination(), std::move(present), body);
  };
  co_await change_destination(store.shard(), store.destination(), change);
  co_return co_await show_one(store, request);
}

template <bool paused>
Async<Json> pause_or_resume(JobStore store, const http::Request& request) {
  co_await set_paused(store.shard(), store.destination(), paused);
  co_return co_await show_one(store, request);
}

Async<Json> remove_one(JobStore store, const http::Request& request) {
  http::Parameters parameters(request);
  const bool force = parameters.flag("force").value_or(false);
  co_await parameters.status();
  co_await remove_destination(store, force);
  co_return Json(Json::Object{{"removed", store.destination()}});
}

Async<Json> show_job(JobStore store, const http::Request& request) {
  const std::string text = request.capture("id").value_or("");
  const JobId id = co_await JobId::parse(text);
  const Trail trail = co_await find_trail(store, id);
  co_return to_json(id, trail);
}

Result<ArchiveSelection> selection_in(const http::Request& request) {
  ArchiveSelection selection{request.parameter("source")};
  for (const auto& [name, member] : {std::pair("job", &selection.job), std::pair("after", &selection.after)}) {
    const std::optional<std::string> text = request.parameter(name);
    if (!text) continue;
    const Result<JobId> id = JobId::parse(*text);
    if (!id) return id.error();
    *member = *id;
  }
  return selection;
}

Async<Json> show_archive(JobStore store, const http::Request& request) {
  http::Parameters parameters(request);
  const bool payloads = parameters.flag("payloads").value_or(false);
  co_await parameters.status();
  const ArchiveSelection selection = co_await selection_in(request);
  const Listed<ArchivedJob> page = co_await archived_jobs(store, selection);
  Json::Array jobs;
  for (const Stored<ArchivedJob>& row : page.rows) jobs.push_back(to_json(*row.record, payloads));
  co_return Json(Json::Object{{"jobs", std::move(jobs)}, {"next", page.next ? Json(page.next->text()) : Json()}});
}

Async<Json> replay_archive(JobStore store, const http::Request& request) {
  const ArchiveSelection selection = co_await selection_in(request);
  const std::uint64_t count = co_await replay(store, selection);
  co_return Json(Json::Object{{"replayed", count}});
}

Async<Json> purge_archive(JobStore store, const http::Request& request) {
  const ArchiveSelection selection = co_await selection_in(request);
  const std::uint64_t count = co_await purge(store, selection);
  co_return Json(Json::Object{{"purged", count}});
}

}  // namespace

void add_admin_routes(http::Router& routes) {
  const auto add = [&routes](std::string_view method, const std::string& path, Access access, AdminHandler handle,
                             http::Inputs inputs = {}) {
    const auto serve = [handle](const http::ExchangePtr& exchange) {
      Service& service = exchange->service();
      const std::optional<std::string> name = exchange->request().capture("name");
      if (Status ready = service.check_type(std::string(kDefaultType)); !ready) return exchange->fail(ready.error());
      if (name && handle != define) {
        const Result<Destination> known = find_destination(*service.shard().view->settings, *name);
        if (!known) return exchange->fail(known.error());
      }
      const JobStore store(service.shard(), service.coordinator(), service.scanner(), name.value_or(""));
      const auto respond = [](http::Exchange& client, const Json& body) { client.respond(http::json_response(body)); };
      handle(store, exchange->request()).then(answering<Json>(exchange, respond));
    };
    routes.add(method, "/admin/deliveries" + path, access, serve, std::move(inputs));
  };
  add("GET", "", Access::monitor, show_all);
  add("GET", "/{name}", Access::monitor, show_one);
  add("PUT", "/{name}", Access::administer, define, {.any_body = true});
  add("DELETE", "/{name}", Access::administer, remove_one, {.parameters = {"force"}});
  add("POST", "/{name}/pause", Access::administer, pause_or_resume<true>);
  add("POST", "/{name}/resume", Access::administer, pause_or_resume<false>);
  add("GET", "/{name}/jobs/{id}", Access::administer, show_job);
  add("GET", "/{name}/archive", Access::administer, show_archive,
      {.parameters = {"source", "job", "after", "payloads"}});
  add("DELETE", "/{name}/archive", Access::administer, purge_archive, {.parameters = {"source", "job"}});
  add("POST", "/{name}/replay", Access::administer, replay_archive, {.parameters = {"source", "job", "after"}});
}

}  // namespace kindred::delivery
