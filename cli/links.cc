#include "cli/links.h"

#include <fmt/core.h>

#include "base/text.h"
#include "base/units.h"
#include "cli/output.h"
#include "cli/table.h"
#include "ring/key.h"

namespace kindred {
namespace {

std::string format_link_age(const Json& seconds) {
  return format_duration(std::chrono::duration_cast<Duration>(std::chrono::duration<double>(seconds.number())));
}

std::string reach_of(const Json& other) {
  if (!other["connected"].is_true()) return "DISCONNECTED";
  return fmt::format("connected to {} of {}", other["members_up"].count(), other["members"].count());
}

std::vector<std::string> link_row(const Json& link) {
  const Json& clean = link["seconds_since_clean_comparison"];
  const std::uint64_t bandwidth = link["bandwidth"].count();
  return {link["name"].text(),
          printable(link["cluster"].text()),
          (link["paused"].is_true() ? "PAUSED, " : "") + reach_of(link),
          std::to_string(link["pending"].count()),
          format_link_age(link["lag_seconds"]),
          clean ? format_link_age(clean) + " ago" : "not yet",
          bandwidth == 0 ? "" : format_size(bandwidth) + "/s"};
}

void print_link_troubles(const Json& link) {
  const std::string name = link["name"].text();
  if (link["problem"]) fmt::print("{}: {}\n", name, link["problem"].text());
  const Json::Array refusals = link["refusals"].items();
  for (const Json& refusal : refusals) {
    const ObjectKey key{{refusal["type"].text(), refusal["bucket"].text()}, refusal["key"].text()};
    fmt::print("{} refuses {}: {}\n", name, describe(key), refusal["reason"].text());
  }
  if (link["refused"].count() > refusals.size()) {
    fmt::print("{} refuses {}\n", name, counted(link["refused"].count() - refusals.size(), "more object"));
  }
}

}  // namespace

std::string link_path(const std::string& name) { return "/admin/replication/" + url_escape(name); }

Result<Json> add_link(const NodeApi& node, const std::string& name, const Address& peer,
                      std::uint64_t bytes_per_second) {
  const Json body = Json::Object{{"address", peer.text()}, {"bandwidth", bytes_per_second}};
  return node.json({.method = "PUT", .target = link_path(name), .body = body.dump()});
}

Result<Json> pair_with(const NodeApi& node, const std::string& cluster) {
  return node.json(
      {.method = "PUT", .target = "/admin/partner", .body = Json(Json::Object{{"cluster", cluster}}).dump()});
}

Status check_none_skipped(const Json& summary) {
  std::string names;
  for (const Json& name : summary["skipped"].items()) names += (names.empty() ? "" : ", ") + printable(name.text());
  if (names.empty()) return Ok{};
  return Error{ErrorCode::unavailable, "members that are down were left out: " + names +
                                           "; run this again when they are up, or have been removed"};
}

bool print_links(const Json& status, bool apart) {
  const Json::Array links = status["replication"].items();
  const Json::Array sources = status["replication_sources"].items();
  if (links.empty() && sources.empty()) return false;
  if (apart) fmt::print("\n");
  TextTable table({"LINK", "TO CLUSTER", "STATE", "PENDING", "LAG", "CLEAN COMPARISON", "LIMIT"});
  for (const Json& link : links) table.add(link_row(link));
  if (!links.empty()) table.print();
  for (const Json& link : links) print_link_troubles(link);
  for (const Json& source : sources) {
    fmt::print("Cluster {} replicates to this one: {}\n", printable(source["cluster"].text()), reach_of(source));
    if (source["can_take_over"].is_true()) fmt::print("  This cluster could take over from it.\n");
    for (const Json& obstacle : source["obstacles"].items()) {
      fmt::print("  This cluster could not take over from it: {}.\n", obstacle.text());
    }
  }
  return true;
}

}  // namespace kindred
