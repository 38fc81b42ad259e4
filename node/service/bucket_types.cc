#include "node/service/bucket_types.h"

#include "base/text.h"
#include "node/cluster/changes.h"
#include "node/service/listings.h"
#include "node/service/property_schema.h"
#include "node/service/service.h"
#include "node/view/view.h"

namespace kindred {

Result<std::vector<std::string>> list_types(Service& service) {
  std::vector<std::string> names{std::string(kDefaultType)};
  if (Status ready = service.check_type(names.front()); !ready) return ready.error();
  for (const auto& [name, type] : service.shard().view->config->types) {
    if (!type.deleted) names.push_back(name);
  }
  return names;
}

void create_type(Service& service, const std::string& name, const Json& properties, Callback<Ok> done) {
  const Status known = service.check_type(name);
  if (known) {
    return done(Error{ErrorCode::conflict, fmt::format("bucket type {} exists already; `kindred type update` changes "
                                                       "its properties",
                                                       quote(name))});
  }
  if (known.error().code != ErrorCode::unknown_type) return done(known);
  Result<Properties> initial = check_initial_properties(name, properties);
  if (!initial) return done(initial.error());

  const Json all = with_defaults(name, *initial);
  const auto prefix = static_cast<std::uint32_t>(all["placement_prefix"].count());
  const auto& types = service.shard().view->config->types;
  if (const auto earlier = types.find(name); earlier != types.end() && earlier->second.placement_prefix != prefix) {
    return done(Error{ErrorCode::conflict, fmt::format("a deleted bucket type named {} had placement_prefix {}, and "
                                                       "its tombstones depend on that; keep it or choose another name",
                                                       quote(name), earlier->second.placement_prefix)});
  }
  create_bucket_type(service.shard(), name, {.initial = *std::move(initial), .placement_prefix = prefix},
                     rules_from(all).n_val, std::move(done));
}

void delete_type(Service& service, const std::string& name, Callback<Ok> done) {
  if (name == kDefaultType) return done(Error{ErrorCode::invalid, "the default bucket type cannot be deleted"});
  Result<Pages<std::string>> buckets = list_buckets(service, name, {}, false);
  if (!buckets) return done(buckets.error());
  if (!service.shard().view->all_up()) {
    return done(
        Error{ErrorCode::unavailable, fmt::format("bucket type {} was not deleted, since a member that is down may "
                                                  "hold keys of it; `kindred status` shows which",
                                                  quote(name))});
  }
  const auto refuse_any = [name](Page<std::string> page, const Callback<Ok>& next) {
    if (page.items.empty()) return next(Ok{});
    next(Error{ErrorCode::conflict, fmt::format("bucket type {} still has keys, in bucket {} for one; remove them "
                                                "first with `kindred bucket drop BUCKET --type TYPE --yes`",
                                                quote(name), quote(page.items.front()))});
  };
  for_each_page<std::string>(*std::move(buckets), refuse_any, [&service, name, done = std::move(done)](Status empty) {
    empty ? delete_bucket_type(service.shard(), name, done) : done(empty);
  });
}

}  // namespace kindred
