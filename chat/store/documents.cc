#include "chat/store/documents.h"

#include "chat/changes.h"

namespace kindred::chat {
namespace {

// Dropping old removals takes a read from every owner, which is worth it only for this many.
constexpr std::size_t kRemovalsWorthDropping = 16;

Error without_majority(const ObjectKey& key, const Error& cause) {
  if (!is_transient(cause)) return cause;
  return {cause.code, "a majority of the owners of " + describe(key) +
                          " must answer, as fewer may have missed a change, and did not: " + cause.message};
}

}  // namespace

Documents::Documents(KeyValue& cluster, BucketId bucket, const Format& format, StoreOptions options, ChangeRules rules)
    : cluster_(cluster), bucket_(std::move(bucket)), format_(format), options_(std::move(options)), rules_(rules) {}

Async<Document> Documents::load(const std::string& key, Instant deadline) {
  auto fetched = co_await attempt(cluster_.get(read_of(key), deadline));
  co_return co_await finish_load(key, std::move(fetched), deadline);
}

Async<Document> Documents::load_for_certain(const std::string& key, Instant deadline) {
  auto fetched = co_await attempt(cluster_.get(certain_read_of(key), deadline));
  co_return co_await finish_certain_load(key, std::move(fetched), deadline);
}

Get Documents::read_of(const std::string& key) const { return {.key = {bucket_, key}, .keep_siblings = true}; }

Get Documents::certain_read_of(const std::string& key) const {
  return {.key = {bucket_, key}, .keep_siblings = true, .majority = true};
}

Async<Document> Documents::finish_load(const std::string& key, Result<Fetched> fetched, Instant deadline) {
  return written_back(key, merged(key, std::move(fetched)), deadline);
}

Async<Document> Documents::finish_certain_load(const std::string& key, Result<Fetched> fetched, Instant deadline) {
  if (!fetched) co_return without_majority({bucket_, key}, fetched.error());
  co_await check_bucket(deadline);
  auto version = merged(key, std::move(fetched));
  if (version && version->damage) co_return *version->damage;
  co_return co_await written_back(key, std::move(version), deadline);
}

Async<Ok> Documents::update(const std::string& key, IfUnread if_unread, const Change& change, Instant deadline) {
  const bool may_go_alone = if_unread == IfUnread::send_alone;
  const bool needs_majority = if_unread == IfUnread::fail_without_majority;
  const Get request = needs_majority ? certain_read_of(key) : read_of(key);
  const Instant read_by = may_go_alone ? cluster_.halfway_to(deadline) : deadline;
  Result<Version> version = co_await attempt(read(request, read_by));
  if (!version && may_go_alone && is_transient(version.error())) version = Version{};
  if (!version) co_return needs_majority ? without_majority(request.key, version.error()) : version.error();
  const bool may_be_stale = !needs_majority && !rules_.changes_always_hold;
  co_return co_await change_and_write(key, *std::move(version), may_be_stale, change, deadline);
}

Async<Ok> Documents::merge_in(const std::string& key, const Document& more, Instant deadline) {
  Version version = co_await read(read_of(key), deadline);
  version.document.merge(more);
  co_return co_await write(key, version, deadline);
}

Async<Ok> Documents::check_bucket(Instant deadline) {
  if (bucket_checked_) co_return Ok{};
  co_await cluster_.document_bucket(bucket_, std::string(format_.kind), false, deadline);
  bucket_checked_ = true;
  co_return Ok{};
}

Async<Ok> Documents::create_bucket(Instant deadline) {
  return cluster_.document_bucket(bucket_, std::string(format_.kind), true, deadline);
}

Async<Documents::Version> Documents::read(Get request, Instant deadline) {
  Fetched fetched = co_await cluster_.get(request, deadline);
  co_return merged(request.key.name, std::move(fetched));
}

Result<Documents::Version> Documents::merged(const std::string& key, Result<Fetched> fetched) const {
  fetched = from_an_owner({bucket_, key}, std::move(fetched));
  if (!fetched) return fetched.error();
  auto read = read_siblings(format_, {bucket_, key}, *fetched, options_.limits, options_.on_damage);
  if (!read) return read.error();
  Version version{.siblings = fetched->siblings.size(),
                  .has_sound_sibling = !read->documents.empty(),
                  .damage = std::move(read->damage)};
  if (version.has_sound_sibling) version.document = std::move(read->documents.front());
  if (!version.damage) version.context = std::move(fetched->context);
  return version;
}

Async<Document> Documents::written_back(const std::string& key, Result<Version> version, Instant deadline) {
  if (!version) co_return version.error();
  if (version->damage && !version->has_sound_sibling) co_return *version->damage;
  // The merge is right whether or not it can be stored, and the next load tries again.
  if (version->siblings > 1 && !version->damage && options_.write_back) {
    std::ignore = co_await attempt(write(key, *version, deadline));
  }
  co_return std::move(version->document);
}

Async<Ok> Documents::change_and_write(const std::string& key, Version version, bool may_be_stale, const Change& change,
                                      Instant deadline) {
  const ClusterTime time = co_await now(deadline);
  const Document before = may_be_stale || version.damage ? version.document : Document{};
  co_await change(version.document, time.latest);
  Status confirmed = Ok{};
  if (may_be_stale && depends_on_fresh_copy(before, version.document, time.latest)) {
    Result<Version> fresh = co_await attempt(read(certain_read_of(key), cluster_.halfway_to(deadline)));
    if (fresh) co_return co_await change_and_write(key, *std::move(fresh), false, change, deadline);
    confirmed = without_majority({bucket_, key}, fresh.error());
  }
  if (version.document == Document{}) co_return confirmed;
  if (version.damage) keep_only_changes(before, version.document);
  // If this fails, the removals stay until a later change.
  std::ignore = co_await attempt(forget_old_removals(key, version, time.earliest, cluster_.halfway_to(deadline)));
  // Written even if nothing changed: what was read may be an earlier try that reached too few nodes.
  co_await write(key, version, deadline);
  co_return confirmed;
}

Async<Ok> Documents::forget_old_removals(const std::string& key, Version& version, WallTime now, Instant deadline) {
  const WallTime horizon = now - options_.keep_removals;
  if (version.damage || version.document.removals_before(horizon) < kRemovalsWorthDropping) co_return Ok{};
  Get from_all = read_of(key);
  from_all.all_owners = true;
  Version whole = co_await read(std::move(from_all), deadline);
  if (whole.damage) co_return *whole.damage;
  merge_into(format_, whole.document, std::move(version.document));
  version = std::move(whole);

  Document removals;
  for (const auto& [id, entry] : version.document.entries) {
    if (entry.removed != kNever && entry.removed < horizon) removals.remove(id, entry.removed);
  }
  if (rules_.archive != nullptr) co_await rules_.archive(*this, key, removals, deadline);
  version.document.forget_removals_before(horizon);
  co_return Ok{};
}

Async<Ok> Documents::write(const std::string& key, const Version& version, Instant deadline) {
  auto request = store_of(format_, {bucket_, key}, version.document, version.context, options_.limits);
  if (!request) return ready<Ok>(request.error());
  return cluster_.put(*std::move(request), deadline);
}

}  // namespace kindred::chat
