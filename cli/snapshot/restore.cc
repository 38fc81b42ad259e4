#include "cli/snapshot/restore.h"

#include <fmt/core.h>

#include "base/text.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/snapshot/loader.h"
#include "cli/snapshot/verified.h"
#include "mdc_repl/snapshot/property_plan.h"

namespace kindred::snapshot {
namespace {

// A mistyped name must not look like a restore that had nothing to do.
Status check_scope(const Verified& snapshot, const Scope& scope) {
  const Catalog& catalog = snapshot.reader.catalog();
  if (!scope.type || snapshot.live_keys > 0) return Ok{};
  if (!scope.bucket && catalog.has_type(*scope.type)) return Ok{};
  const BucketId bucket{*scope.type, scope.bucket.value_or("")};
  if (scope.bucket && !scope.key && (snapshot.keys > 0 || catalog.buckets.contains(bucket))) return Ok{};
  const std::string wanted = scope.key      ? describe(ObjectKey{bucket, *scope.key})
                             : scope.bucket ? describe(bucket)
                                            : "bucket type " + quote(*scope.type);
  return Error{ErrorCode::not_found,
               "the snapshot does not hold " + wanted + "; `kindred export --snapshot PATH` shows what it holds"};
}

// Empty if no tombstone can have gone since the snapshot. A key that a cluster had itself leaves it only by a removal
// of its own. Another cluster's marks say nothing of when this one's were raised, so then any removal counts.
std::string removals_since(const Catalog& saved, const Catalog& present) {
  if (saved.cluster == present.cluster) {
    return present.removal_mark == saved.removal_mark ? "" : "has removed tombstones since the snapshot";
  }
  if (present.removal_mark > 0) return "has removed tombstones, perhaps since this snapshot of another cluster";
  auto known = saved.removal_marks();
  for (const auto& [cluster, mark] : present.inherited_marks) {
    if (mark > known[cluster])
      return "has its data from a cluster that has removed tombstones, perhaps since the snapshot";
  }
  return "";
}

Status check_removals(const Catalog& saved, const Catalog& present) {
  const std::string removals = removals_since(saved, present);
  if (removals.empty()) return Ok{};
  return Error{ErrorCode::conflict,
               fmt::format("cluster {} {}, so merging could bring back keys that were deleted; add --revive-deleted to "
                           "accept that, or --rewind to undo later changes on purpose",
                           quote(present.cluster_name), removals)};
}

// Tombstones can also be removed while a merge runs, so each batch has the node check again. A cluster that starts
// empty has nothing to revive, and may well remove the snapshot's own tombstones before a long restore ends.
Result<WriteRules> rules_for(const Arguments& arguments, const BulkApi& api, const Catalog& saved,
                             const Catalog& present) {
  WriteRules rules{.dry_run = arguments.given("--dry-run")};
  if (arguments.given("--rewind") || arguments.given("--revive-deleted")) return rules;
  const Status safe = check_removals(saved, present);
  if (rules.dry_run) {
    if (!safe) fmt::print(stderr, "warning: a real run would be refused: {}\n", safe.error().message);
    return rules;
  }
  if (!safe) return safe.error();
  const Result<EntryPage> first = api.read({});
  if (!first || !first->entries.empty() || first->next) rules.removal_mark = present.removal_mark;
  return rules;
}

std::string describe_step(const PropertyStep& step) {
  const std::string type = "bucket type " + quote(step.target.type);
  if (step.kind == PropertyStep::Kind::create_type) return "create " + type + " with " + step.properties.dump();
  return "set " + step.properties.dump() + " on " + (step.target.name.empty() ? type : describe(step.target));
}

Status take_step(const NodeApi& node, const PropertyStep& step) {
  const std::string type = "/types/" + url_escape(step.target.type);
  const Result<Json> answer =
      node.json({.method = step.kind == PropertyStep::Kind::create_type ? "POST" : "PUT",
                 .target = step.target.name.empty() ? "/admin" + type
                                                    : type + "/buckets/" + url_escape(step.target.name) + "/props",
                 .body = Json(Json::Object{{"props", step.properties}}).dump()});
  if (answer) return Ok{};
  return Error{answer.error().code, "cannot " + describe_step(step) + ": " + answer.error().message};
}

Result<Json::Array> restore_properties(const Arguments& arguments, const Catalog& saved, const Catalog& present) {
  const auto steps = plan_properties(saved, present, scope_in(arguments), arguments.given("--rewind"));
  if (!steps) return steps.error();
  Json::Array described;
  for (const PropertyStep& step : *steps) {
    const Status taken = arguments.given("--dry-run") ? Ok{} : take_step(NodeApi(arguments), step);
    if (!taken) return taken.error();
    described.emplace_back(describe_step(step));
  }
  return described;
}

Result<Json::Object> restore_objects(const Arguments& arguments, const BulkApi& api, const Verified& snapshot,
                                     const WriteRules& rules) {
  const Scope scope = scope_in(arguments);
  const bool rewinding = arguments.given("--rewind");
  const bool listing = rules.dry_run && !arguments.given("--json");
  Progress progress(rules.dry_run ? "Compared" : "Restored", rewinding ? snapshot.live_keys : snapshot.keys);
  Loader loader(api, rules, [&](const ObjectKey& key, std::uint64_t /*number*/, const EntryOutcome& outcome) {
    progress.count_key();
    if (outcome.effect == Effect::refused) {
      fmt::print(stderr, "cannot restore {}: {}\n", describe(key), outcome.refusal);
    } else if (listing && outcome.effect != Effect::unchanged) {
      fmt::print("would be {}: {}\n", name_of(outcome.effect), describe(key));
    }
  });
  Status status = snapshot.reader.for_each([&](Entry entry) {
    return scope.touches(entry.key) && (entry.live || !rewinding) ? loader.add({std::move(entry), rewinding}) : Ok{};
  });
  if (status) status = loader.drain();
  if (status) return loader.counts();
  return Error{status.error().code, status.error().message + "\nThe restore is incomplete. It is safe to run again."};
}

void print_result(const Arguments& arguments, const Json& result) {
  const bool dry_run = arguments.given("--dry-run");
  for (const Json& step : result["properties"].items()) fmt::print("{} {}\n", dry_run ? "would" : "done:", step.text());
  if (dry_run || arguments.given("--rewind")) {
    fmt::print("{}: {} brought back, {} changed, {} deleted and {} left as they are.\n",
               dry_run ? "Dry run, nothing written" : "Rewound", counted(result["added"].count(), "key"),
               result["changed"].count(), result["deleted"].count(), result["unchanged"].count());
  } else {
    fmt::print("Merged {}. Later writes and deletes still stand; --rewind undoes them.\n",
               counted(result["merged"].count(), "key"));
  }
}

}  // namespace

Outcome restore(const Arguments& arguments) {
  if (arguments.given("--rewind") && arguments.given("--revive-deleted")) {
    return WrongUsage{"give --rewind or --revive-deleted, not both; --rewind brings back deleted keys anyway"};
  }
  const Scope scope = scope_in(arguments);
  if (!scope.well_formed()) return WrongUsage{"--key needs --bucket"};

  const Result<Verified> snapshot = open_verified(arguments.text("PATH"), scope);
  if (!snapshot) return snapshot.error();
  if (const Status held = check_scope(*snapshot, scope); !held) return held;
  const std::vector<std::string>& absent = snapshot->reader.manifest().absent_members;
  warn_of_absent({absent.begin(), absent.end()});
  const BulkApi api(arguments);
  const Result<Catalog> present = api.catalog();
  if (!present) return present.error();
  const Result<WriteRules> rules = rules_for(arguments, api, snapshot->reader.catalog(), *present);
  if (!rules) return rules.error();

  const Result<Json::Array> steps = restore_properties(arguments, snapshot->reader.catalog(), *present);
  if (!steps) return steps.error();
  if (const Status told = rules->dry_run ? Ok{} : api.inherit_marks(snapshot->reader.catalog()); !told) return told;
  Result<Json::Object> members = restore_objects(arguments, api, *snapshot, *rules);
  if (!members) return members.error();
  members->emplace_back("properties", *steps);
  members->emplace_back("dry_run", rules->dry_run);
  const Json result(*std::move(members));
  const Status printed = print_answer(arguments, result, [&](const Json& json) { print_result(arguments, json); });
  if (result["refused"].count() == 0) return printed;
  return Error{ErrorCode::invalid, "the cluster refused " + counted(result["refused"].count(), "key")};
}

}  // namespace kindred::snapshot
