#include "node/service/merge.h"

#include "node/coordinator/coordinator.h"
#include "node/service/request_options.h"
#include "node/service/service.h"
#include "node/service/validation.h"

namespace kindred {
namespace {

// Later arithmetic on any other time could overflow.
bool is_in_the_calendar(WallTime time) {
  constexpr WallTime kYear10000{std::chrono::seconds(253'402'300'800)};
  return time >= WallTime() && time <= kYear10000;
}

}  // namespace

void merge_object(Service& service, ObjectKey key, Object object, bool apply_ttl, Callback<Ok> done) {
  const Result<BucketRules> rules = service.rules_for(key);
  if (!rules) return done(rules.error());
  if (object.siblings.empty()) return done(Error{ErrorCode::invalid, "a merge needs at least one sibling"});
  for (Sibling& sibling : object.siblings) {
    if (!is_in_the_calendar(sibling.written) || !is_in_the_calendar(sibling.expires.value_or(WallTime()))) {
      return done(Error{ErrorCode::invalid, "a sibling's times must be in the years 1970 to 9999"});
    }
    if (Status prepared = prepare_content(sibling.content, service.shard().options.limits); !prepared) {
      return done(prepared);
    }
    if (apply_ttl && rules->ttl.count() > 0 && !sibling.is_deleted()) sibling.expires = sibling.written + rules->ttl;
  }
  Result<WriteRequest> write = plan_write(std::move(key), Absorb{std::move(object)}, *rules, {});
  if (!write) return done(write.error());
  auto answer = [&service, key = write->key, start = service.shard().loop.now(),
                 done = std::move(done)](const Result<WriteResult>& written) {
    service.traffic()->note_write(key, start, written);
    done(written ? Status(Ok{}) : written.error());
  };
  service.coordinator().write(*std::move(write), std::move(answer));
}

}  // namespace kindred
