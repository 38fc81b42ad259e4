#include "api/http/cluster_json.h"
#include "api/http/routes.h"
#include "node/node.h"

namespace kindred::http {
namespace {

// `body` is null if the request has none.
using AdminHandler = void (*)(Admin& admin, const Json& body, const Callback<Response>& done);

template <typename T>
Callback<T> responding(Callback<Response> done) {
  return [done = std::move(done)](Result<T> result) {
    if (!result) return done(result.error());
    if constexpr (std::is_same_v<T, Ok>) {
      done(Response{.status = 204});
    } else {
      done(json_response(to_json(*result)));
    }
  };
}

void plan(Admin& admin, const Json& /*body*/, const Callback<Response>& done) {
  admin.plan(responding<MembershipPlan>(done));
}

void stage(Admin& admin, const Json& body, const Callback<Response>& done) {
  const Result<MembershipChange> change = change_from_json(body);
  if (!change) return done(change.error());
  admin.stage(*change, responding<Ok>(done));
}

void clear(Admin& admin, const Json& /*body*/, const Callback<Response>& done) { admin.clear(responding<Ok>(done)); }

void commit(Admin& admin, const Json& body, const Callback<Response>& done) {
  admin.commit(body["force"].is_true(), responding<MembershipPlan>(done));
}

void confirm_move(Admin& admin, const Json& /*body*/, const Callback<Response>& done) {
  admin.confirm_move(responding<Ok>(done));
}

void repair(Admin& admin, const Json& body, const Callback<Response>& done) {
  if (body["wait"].is_true()) return admin.repair(responding<RepairSummary>(done));
  // A refusal is reported before repair() returns. A later result is dropped, since the caller does not wait.
  const auto refusal = std::make_shared<std::optional<Error>>();
  admin.repair([refusal](const Result<RepairSummary>& summary) {
    if (!summary) *refusal = summary.error();
  });
  if (*refusal) return done(**refusal);
  Response begun = json_response(Json::Object{{"finished", false}});
  begun.status = 202;
  done(begun);
}

}  // namespace

void add_cluster_routes(Router& routes, Node& node) {
  const auto add = [&](std::string_view method, std::string_view path, AdminHandler handle, Inputs inputs = {}) {
    const auto parse_and_handle = [&node, handle](const Request& request, const Callback<Response>& done) {
      const Result<Json> body = request.body.empty() ? Json() : Json::parse(request.body);
      body ? handle(node.admin(), *body, done) : done(body.error());
    };
    routes.add(method, path, Access::administer, on_first_shard(node, parse_and_handle), std::move(inputs));
  };
  add("GET", "/admin/cluster/plan", plan);
  add("POST", "/admin/cluster/plan", stage,
      {.members = {{"kind", BodyMember::text}, {"name", BodyMember::text}, {"successor", BodyMember::text}}});
  add("DELETE", "/admin/cluster/plan", clear);
  add("POST", "/admin/cluster/commit", commit, {.members = {{"force", BodyMember::flag}}});
  add("POST", "/admin/cluster/confirm-move", confirm_move);
  add("POST", "/admin/repair", repair, {.members = {{"wait", BodyMember::flag}}});
}

}  // namespace kindred::http
