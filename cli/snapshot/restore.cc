#include "cli/snapshot/restore.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/snapshot/choice.h"
#include "cli/snapshot/loader.h"
#include "cli/snapshot/verified.h"
#include "mdc_repl/snapshot/property_plan.h"

namespace kindred::snapshot {
namespace {

// A mistyped name must not look like a restore that had nothing to do.
Status check_scope(const Verified& snapshot, const Scope& scope) {
  const Catalog& catalog = snapshot.reader.catalog();
  if (!scope.type || snapshot.values > 0) return Ok{};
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
    if (mark <= known[cluster]) continue;
    return cluster == kImportedExports
               ? "has data from an export, which may be newer than the snapshot"
               : "has its data from a cluster that has removed tombstones, perhaps since the snapshot";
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

// A snapshot may come from a release that removed tombstones and kept no horizons.
InheritMarks inheritance_from(const Catalog& saved, const Catalog& present) {
  InheritMarks inheritance{saved.removal_marks(), saved.horizons};
  const auto has_removed = [](const auto& entry) { return entry.second > 0; };
  if (saved.time == WallTime() && std::ranges::any_of(inheritance.marks, has_removed)) {
    inheritance.horizons[replication::kEveryBucket] = replication::Horizon::all_before(present.time);
  }
  return inheritance;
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
  Progress progress(rules.dry_run ? "Compared" : "Restored", rewinding ? snapshot.values : snapshot.keys);
  std::uint64_t still_gone = 0;
  Loader loader(api, rules, [&](const ObjectKey& key, std::uint64_t /*number*/, const EntryOutcome& outcome) {
    progress.count_key();
    if (outcome.stays_gone) ++still_gone;
    if (outcome.effect == Effect::refused) {
      fmt::print(stderr, "cannot restore {}: {}\n", describe(key), outcome.refusal);
    } else if (listing && outcome.effect != Effect::unchanged) {
      fmt::print("would be {}: {}\n", name_of(outcome.effect), describe(key));
    }
  });
  Status status = snapshot.reader.for_each([&](Entry entry) {
    return scope.touches(entry.key) && (!rewinding || entry.has_value()) ? loader.add({std::move(entry), rewinding})
                                                                         : Ok{};
  });
  if (status) status = loader.drain();
  if (!status) {
    return Error{status.error().code, status.error().message + "\nThe restore is incomplete. It is safe to run again."};
  }
  Json::Object counts = loader.counts();
  counts.emplace_back("still_gone", still_gone);
  return counts;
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
    if (result["still_gone"].count() > 0) {
      fmt::print("The cluster has since deleted or expired {} of them.\n", result["still_gone"].count());
    }
  }
}

// A restore that gave no key back is no success. One that found its keys in place, as a second run does, is.
Status check_result(const Arguments& arguments, const Choice& choice, const Verified& snapshot, const Json& result) {
  if (result["refused"].count() > 0) {
    return Error{ErrorCode::invalid, "the cluster refused " + counted(result["refused"].count(), "key")};
  }
  const auto nothing = [](const std::string& why) {
    return Error{ErrorCode::not_found, "no key was restored: " + why};
  };
  const std::string older = choice.fuller ? "the older snapshot " + *choice.fuller + " holds more keys"
                                          : "`kindred snapshot list DIR` shows how many keys each snapshot holds";
  if (snapshot.values == 0) {
    return nothing(
        choice.path +
        (arguments.given("--type") || arguments.given("--bucket") ? " holds none there; " : " holds none; ") + older);
  }
  if (result["still_gone"].count() == snapshot.values) {
    return nothing("all of them have since been deleted or have expired; --rewind undoes deletes");
  }
  if (choice.fuller && arguments.given("--rewind") && result["added"].count() + result["changed"].count() == 0) {
    return nothing("the cluster already holds all that " + choice.path + " does; " + older);
  }
  if (choice.fuller) fmt::print(stderr, "Note: {}.\n", older);
  return Ok{};
}

}  // namespace

Outcome restore(const Arguments& arguments) {
  if (arguments.given("--rewind") && arguments.given("--revive-deleted")) {
    return WrongUsage{"give --rewind or --revive-deleted, not both; --rewind brings back deleted keys anyway"};
  }
  const Scope scope = scope_in(arguments);
  if (!scope.well_formed()) return WrongUsage{"--key needs --bucket"};

  const Result<Choice> choice = choose_snapshot(arguments.text("PATH"));
  if (!choice) return choice.error();
  fmt::print(stderr, "Restoring {}\n", choice->path);
  const Result<Verified> snapshot = open_verified(choice->path, scope);
  if (!snapshot) return snapshot.error();
  if (const Status held = check_scope(*snapshot, scope); !held) return held;
  const std::vector<std::string>& absent = snapshot->reader.manifest().absent_members;
  warn_of_absent({absent.begin(), absent.end()});
  if (snapshot->reader.manifest().behind) {
    fmt::print(stderr, "warning: this was taken from a backup cluster that had not caught up, and may lack writes\n");
  }
  const BulkApi api(arguments);
  const Result<Catalog> present = api.catalog();
  if (!present) return present.error();
  const Result<WriteRules> rules = rules_for(arguments, api, snapshot->reader.catalog(), *present);
  if (!rules) return rules.error();

  const Result<Json::Array> steps = restore_properties(arguments, snapshot->reader.catalog(), *present);
  if (!steps) return steps.error();
  if (const Status told =
          rules->dry_run ? Ok{} : api.inherit_marks(inheritance_from(snapshot->reader.catalog(), *present));
      !told)
    return told;
  Result<Json::Object> members = restore_objects(arguments, api, *snapshot, *rules);
  if (!members) return members.error();
  members->emplace_back("properties", *steps);
  members->emplace_back("dry_run", rules->dry_run);
  const Json result(*std::move(members));
  const Status printed = print_answer(arguments, result, [&](const Json& json) { print_result(arguments, json); });
  return printed ? check_result(arguments, *choice, *snapshot, result) : printed;
}

}  // namespace kindred::snapshot
