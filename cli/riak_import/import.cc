#include "cli/riak_import/import.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "cli/login.h"
#include "cli/node_api.h"
#include "cli/output.h"
#include "cli/riak_import/keys.h"
#include "cli/snapshot/bulk_api.h"

namespace kindred::riak_import {
namespace {

Result<std::vector<Address>> protobuf_addresses(const Json& status) {
  std::vector<Address> addresses;
  for (const Json& node : status["nodes"].items()) {
    const Result<Address> address = Address::parse(node["pb"].text());
    if (node["up"].is_true() && address) addresses.push_back(*address);
  }
  if (addresses.empty()) return Error{ErrorCode::unavailable, "no node is ready; `kindred status` says why"};
  return addresses;
}

// The passes over one bucket type, or over one of its buckets.
class Import {
 public:
  Import(const Arguments& arguments, PassOptions options)
      : arguments_(arguments),
        options_(std::move(options)),
        type_(arguments.find("--type").value_or(std::string(kDefaultType))),
        sides_(options_.sides(0)) {}

  // Riak's protobuf API cannot show all of a type's properties, so creating one is left to the operator.
  Status check_type() {
    const BucketId any{type_, arguments_.find("--bucket").value_or("any")};
    const Result<BucketFacts> theirs = sides_.source.facts(any);
    if (!theirs) return theirs.error();
    const Result<BucketFacts> ours = sides_.target.facts(any);
    if (!ours && ours.error().code == ErrorCode::unavailable) return ours.error();
    if (ours && ours->datatype == theirs->datatype) {
      policy_ = {.overwrite = arguments_.given("--overwrite"), .hll_precision = ours->hll_precision};
      return Ok{};
    }
    const std::string properties = theirs->datatype.empty() ? "" : R"("datatype":)" + quote(theirs->datatype);
    return Error{ErrorCode::unknown_type,
                 fmt::format(R"(Kindred has no bucket type {} like the source's; make it with `kindred type create )"
                             R"(NAME '{{"props":{{{}}}}}'`, adding any other properties that it has in Riak)",
                             quote(type_), properties)};
  }

  Result<Tally> copy() {
    const Result<snapshot::Catalog> catalog = policy_.overwrite || arguments_.given("--revive-deleted")
                                                  ? snapshot::Catalog{}
                                                  : snapshot::BulkApi(arguments_).catalog();
    if (!catalog) return catalog.error();
    const auto visit = [this, &catalog](Sides& sides, const ObjectKey& key) {
      Policy policy = policy_;
      policy.deleted_up_to = replication::horizon_of(catalog->horizons, key.bucket).imported;
      return copy_key(sides, key, policy);
    };
    return pass(policy_.overwrite ? "overwrite" : "copy", sides_.source, visit,
                [this](const BucketId& bucket) { return keep_siblings_as_source_does(bucket); });
  }

  Result<Tally> verify() {
    Result<Tally> tally = pass("compare", sides_.source,
                               [this](Sides& sides, const ObjectKey& key) { return compare_key(sides, key, policy_); });
    if (!tally) return tally;
    Result<Tally> extra = pass("compare-back", sides_.target, check_in_source);
    if (!extra) return extra;
    tally->add({.changed = extra->changed, .failed = extra->failed});
    return tally;
  }

 private:
  using Prepare = std::function<Status(const BucketId&)>;

  Result<Tally> pass(const std::string& name, Peer& lister, const Visit& visit, const Prepare& prepare = {}) {
    const ObjectKey job{{type_, arguments_.find("--bucket").value_or("")},
                        options_.source.text() + ' ' + arguments_.text("--node")};
    const std::string path =
        fmt::format("{}/kindred-import-{:016x}.{}", arguments_.text("--state-dir"), hash_of(job), name);
    Worklist list(path);
    const Result<bool> resumed = list.open([&](const auto& add) { return list_all(lister, prepare, add); });
    if (!resumed) return resumed.error();
    if (*resumed) fmt::print(stderr, "{}: going on after {} keys, from {}\n", name, list.tally().done, path);
    return run_pass(name, options_, list, visit);
  }

  Status list_all(Peer& lister, const Prepare& prepare, const std::function<Status(Batch)>& add) {
    std::set<std::string> buckets;
    if (const auto only = arguments_.find("--bucket")) {
      buckets.insert(*only);
    } else if (Status listed = lister.list_buckets(type_,
                                                   [&](const std::vector<std::string>& names) -> Status {
                                                     buckets.insert(names.begin(), names.end());
                                                     return Ok{};
                                                   });
               !listed) {
      return listed;
    }
    for (const std::string& name : buckets) {
      const BucketId bucket{type_, name};
      Status status = prepare ? prepare(bucket) : Ok{};
      if (status) status = lister.list_keys(bucket, [&](auto keys) { return add({bucket, std::move(keys)}); });
      if (!status) return Error{status.error().code, describe(bucket) + ": " + status.error().message};
    }
    return Ok{};
  }

  // Otherwise clients would be shown one sibling, and their next write would drop the others.
  Status keep_siblings_as_source_does(const BucketId& bucket) {
    const Result<BucketFacts> theirs = sides_.source.facts(bucket);
    if (!theirs) return theirs.error();
    const Result<BucketFacts> ours = sides_.target.facts(bucket);
    if (!ours) return ours.error();
    if (!theirs->allow_mult || ours->allow_mult) return Ok{};
    fmt::print(stderr, "Setting allow_mult=true on {}, as in the source.\n", describe(bucket));
    return sides_.target.allow_siblings(bucket);
  }

  const Arguments& arguments_;
  PassOptions options_;
  std::string type_;
  Sides sides_;
  Policy policy_;
};

void print_summary(const Json& summary) {
  if (summary["copied"]) {
    fmt::print("Copied {}; {} needed nothing.\n", counted(summary["copied"].count(), "key"),
               summary["unchanged"].count());
  }
  if (summary["compared"]) {
    fmt::print("Compared {} and found {}.\n", counted(summary["compared"].count(), "key"),
               counted(summary["differences"].count(), "difference"));
  }
}

Outcome run_passes(Import& import, const Arguments& arguments) {
  const bool verifies = arguments.given("--verify") || arguments.given("--verify-only");
  const Result<Tally> copied = arguments.given("--verify-only") ? Tally{} : import.copy();
  if (!copied) return copied.error();
  const Result<Tally> compared = verifies ? import.verify() : Tally{};
  if (!compared) return compared.error();

  const std::uint64_t failed = copied->failed + compared->failed;
  Json::Object summary{{"failed", failed}};
  if (!arguments.given("--verify-only")) {
    summary.emplace_back("copied", copied->changed);
    summary.emplace_back("unchanged", copied->done - copied->changed - copied->failed);
  }
  if (verifies) summary.insert(summary.end(), {{"compared", compared->done}, {"differences", compared->changed}});
  if (Status printed = print_answer(arguments, Json(std::move(summary)), print_summary); !printed) return printed;
  if (failed > 0) return Error{ErrorCode::invalid, counted(failed, "key") + " failed, as named above"};
  if (compared->changed == 0) return Ok{};
  return Error{ErrorCode::conflict, "the two sides differ; --overwrite makes Kindred's copies match the source's"};
}

}  // namespace

std::vector<Option> options() {
  std::vector<Option> all{
      {"--verify", "From Riak: compare both sides afterwards", OptionKind::flag},
      {"--verify-only", "From Riak: compare both sides, and copy nothing", OptionKind::flag},
      {.name = "--jobs",
       .help = "From Riak: keys to work on at once",
       .kind = OptionKind::count,
       .fallback = "8",
       .least = "1",
       .most = "256"},
      {"--rate", "From Riak: most keys a second, or 0 for no limit", OptionKind::count, "2000"},
      {"--state-dir", "From Riak: where to note progress, so that it can be resumed", OptionKind::text, "."}};
  for (const Option& option : login_options("source-")) all.push_back(option);
  return all;
}

Outcome run(std::string_view url, const Arguments& arguments) {
  if (url.find('@') != std::string_view::npos)
    return WrongUsage{"log in to Riak with --source-user, not in the address"};
  const Result<client::Security> source_login = read_login(arguments, "source-");
  if (!source_login) return WrongUsage{source_login.error().message};
  if (url.ends_with('/')) url.remove_suffix(1);
  const Result<Address> source = Address::parse(url.substr(std::min(url.size(), kScheme.size())));
  if (!source) return WrongUsage{"the source must be riak://HOST:PORT, with Riak's protobuf port (usually 8087)"};

  const Result<Json> status = NodeApi(arguments).json({.target = "/admin/status"});
  if (!status) return status.error();
  Result<std::vector<Address>> targets = protobuf_addresses(*status);
  if (!targets) return targets.error();
  if (std::ranges::find(*targets, *source) != targets->end()) {
    return WrongUsage{source->text() + " is a node of the cluster that --node names; the source must be another"};
  }
  Import import(arguments,
                {*source, *std::move(targets), arguments.count("--jobs"), arguments.count("--rate"),
                 client::Dialer({.security = *source_login}), client::Dialer({.security = arguments.login})});
  if (Status checked = import.check_type(); !checked) return checked;
  return run_passes(import, arguments);
}

}  // namespace kindred::riak_import
