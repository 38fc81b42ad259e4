#include "api/http/parameters.h"
#include "api/replies.h"
#include "delivery/archive.h"
#include "delivery/archive_counts.h"
#include "delivery/http/definition.h"
#include "delivery/http/json.h"
#include "delivery/http/routes.h"
#include "node/runtime/async.h"
#include "node/service/service.h"
#include "node/view/view.h"

namespace kindred::delivery {
namespace {

// Parsed JSON can be many times the size of its text.
constexpr std::size_t kLargestDefinitionBody = 64 * kKiB;

using Reply = const Callback<Json>&;
using AdminHandler = void (*)(const JobStore& store, const http::Request& request, Reply done);

void show_all(const JobStore& store, const http::Request& /*request*/, Reply done) {
  const auto respond = on_success<Statuses>(done, [done](const Statuses& all) {
    done(Json(Json::Object{{"destinations", to_json(all)}}));
  });
  list_destinations(store.shard(), Driven::anywhere, on_success<Statuses>(done, [store, respond](Statuses all) {
                      count_archives(store, std::move(all), respond);
                    }));
}

// A change is answered with the status that it led to.
Callback<Ok> then_show(const JobStore& store, Reply done) {
  const auto respond = on_success<Statuses>(done, [done](const Statuses& one) { done(to_json(one.front())); });
  const auto count = on_success<DestinationStatus>(
      done, [store, respond](const DestinationStatus& status) { count_archives(store, {status}, respond); });
  return on_success<Ok>(done, [store, count](Ok) { describe_destination(store.shard(), store.destination(), count); });
}

void show_one(const JobStore& store, const http::Request& /*request*/, Reply done) { then_show(store, done)(Ok{}); }

void define(const JobStore& store, const http::Request& request, Reply done) {
  if (request.body.size() > kLargestDefinitionBody) {
    return done(Error{ErrorCode::too_large, "the body may be at most 64 KiB of JSON"});
  }
  const Result<Json> body = Json::parse(request.body);
  if (!body) return done(body.error());
  const auto change = [&](std::optional<Destination> present) {
    return apply_definition(store.destination(), std::move(present), *body);
  };
  change_destination(store.shard(), store.destination(), change, then_show(store, done));
}

template <bool paused>
void pause_or_resume(const JobStore& store, const http::Request& /*request*/, Reply done) {
  set_paused(store.shard(), store.destination(), paused, then_show(store, done));
}

void remove_one(const JobStore& store, const http::Request& request, Reply done) {
  http::Parameters parameters(request);
  const bool force = parameters.flag("force").value_or(false);
  if (!parameters.status()) return done(parameters.status().error());
  remove_destination(store, force).then(then_say(Json(Json::Object{{"removed", store.destination()}}), done));
}

void show_job(const JobStore& store, const http::Request& request, Reply done) {
  const Result<JobId> id = JobId::parse(request.capture("id").value_or(""));
  if (!id) return done(id.error());
  find_trail(store, *id).then(on_success<Trail>(done, [id = *id, done](const Trail& trail) {
    done(to_json(id, trail));
  }));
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

void show_archive(const JobStore& store, const http::Request& request, Reply done) {
  http::Parameters parameters(request);
  const bool payloads = parameters.flag("payloads").value_or(false);
  const Result<ArchiveSelection> selection = parameters.status() ? selection_in(request) : parameters.status().error();
  if (!selection) return done(selection.error());
  const auto respond = [payloads, done](const Listed<ArchivedJob>& page) {
    Json::Array jobs;
    for (const Stored<ArchivedJob>& row : page.rows) jobs.push_back(to_json(*row.record, payloads));
    done(Json(Json::Object{{"jobs", std::move(jobs)}, {"next", page.next ? Json(page.next->text()) : Json()}}));
  };
  archived_jobs(store, *selection).then(on_success<Listed<ArchivedJob>>(done, respond));
}

void replay_archive(const JobStore& store, const http::Request& request, Reply done) {
  const Result<ArchiveSelection> selection = selection_in(request);
  if (!selection) return done(selection.error());
  replay(store, *selection).then(on_success<std::uint64_t>(done, [done](std::uint64_t count) {
    done(Json(Json::Object{{"replayed", count}}));
  }));
}

void purge_archive(const JobStore& store, const http::Request& request, Reply done) {
  const Result<ArchiveSelection> selection = selection_in(request);
  if (!selection) return done(selection.error());
  purge(store, *selection).then(on_success<std::uint64_t>(done, [done](std::uint64_t count) {
    done(Json(Json::Object{{"purged", count}}));
  }));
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
      handle(JobStore(service.shard(), service.coordinator(), service.scanner(), name.value_or("")),
             exchange->request(), answering<Json>(exchange, [](http::Exchange& client, const Json& document) {
               client.respond(http::json_response(document));
             }));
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
