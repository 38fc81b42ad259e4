#include "node/service/listings.h"

#include "node/scan/scanner.h"
#include "node/service/deadline.h"
#include "node/service/rows.h"
#include "node/service/service.h"

namespace kindred {

Result<Pages<std::string>> list_keys(Service& service, const BucketId& bucket, Duration timeout) {
  if (auto rules = service.rules_for(bucket); !rules) return rules.error();
  service.traffic()->count(Traffic::listings);
  return converted<std::string>(select_rows(service, {.scan = {.bucket = bucket}, .timeout = timeout}),
                                [](Row row, auto& keys) { keys.push_back(std::move(row.key)); });
}

Result<Pages<std::string>> list_buckets(Service& service, const std::string& type, Duration timeout) {
  if (Status known = service.check_type(type); !known) return known.error();
  service.traffic()->count(Traffic::listings);
  const Deadline deadline(service.shard().loop, timeout);
  const auto after = std::make_shared<std::optional<std::string>>();
  return deadline.limit<std::string>([&service, type, after](Callback<Page<std::string>> done) {
    service.scanner().list_buckets(type, *after, [after, done = std::move(done)](Result<BucketPage> page) {
      if (!page) return done(page.error());
      *after = std::move(page->next);
      done(Page<std::string>{.items = std::move(page->names), .last = !*after});
    });
  });
}

}  // namespace kindred
