#include "node/service/listings.h"

#include "node/scan/scanner.h"
#include "node/service/deadline.h"
#include "node/service/rows.h"
#include "node/service/service.h"

namespace kindred {

Result<Pages<std::string>> list_keys(Service& service, const BucketId& bucket, Duration timeout, bool accept_partial) {
  if (auto rules = service.rules_for(bucket); !rules) return rules.error();
  service.traffic()->count(Traffic::listings);
  return converted<std::string>(
      select_rows(service, {.scan = {.bucket = bucket}, .timeout = timeout, .accept_partial = accept_partial}),
      [](Row row, auto& keys) { keys.push_back(std::move(row.key)); });
}

Result<Pages<std::string>> list_buckets(Service& service, const std::string& type, Duration timeout,
                                        bool accept_partial) {
  if (Status known = service.check_type(type); !known) return known.error();
  service.traffic()->count(Traffic::listings);
  const Deadline deadline(service.shard().loop, timeout);
  const auto so_far = std::make_shared<BucketPage>();
  return deadline.limit<std::string>([&service, type, so_far, accept_partial](Callback<Page<std::string>> done) {
    service.scanner().list_buckets(
        type, so_far->next, [so_far, accept_partial, done = std::move(done)](Result<BucketPage> page) {
          if (!page) return done(page.error());
          if (page->partial && !accept_partial) return done(answer_would_be_partial());
          *so_far = {.next = std::move(page->next), .partial = so_far->partial || page->partial};
          done(Page<std::string>{.items = std::move(page->names), .last = !so_far->next, .partial = so_far->partial});
        });
  });
}

}  // namespace kindred
