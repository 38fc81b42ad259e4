#include "client/document_store.h"

#include "chat/changes.h"

namespace kindred::client {
namespace {

// Dropping old removals takes a read from every owner, which is worth it only for this many.
constexpr std::size_t kRemovalsWorthDropping = 16;

Error without_majority(const ObjectKey& key, const Error& cause) {
  if (!is_transient(cause)) return cause;
  return {cause.code, "a majority of the owners of " + describe(key) +
                          " must answer, as fewer may have missed a change, and did not: " + cause.message};
}

}  // namespace

DocumentStore::DocumentStore(KeyValue& cluster, BucketId bucket, const chat::Format& format, StoreOptions options,
                             ChangeRules rules)
    : cluster_(cluster), bucket_(std::move(bucket)), format_(format), options_(std::move(options)), rules_(rules) {}

Result<chat::Document> DocumentStore::load(const std::string& key, Deadline deadline) {
  const Instant due = cluster_.resolve(deadline);
  return finish_load(key, cluster_.get(read_of(key), due), due);
}

Result<chat::Document> DocumentStore::load_for_certain(const std::string& key, Deadline deadline) {
  const Instant due = cluster_.resolve(deadline);
  return finish_certain_load(key, cluster_.get(certain_read_of(key), due), due);
}

Get DocumentStore::read_of(const std::string& key) const { return {.key = {bucket_, key}, .keep_siblings = true}; }

Get DocumentStore::certain_read_of(const std::string& key) const {
  return {.key = {bucket_, key}, .keep_siblings = true, .majority = true};
}

Result<chat::Document> DocumentStore::finish_load(const std::string& key, Result<Fetched> fetched, Deadline deadline) {
  return written_back(key, merged(key, std::move(fetched)), deadline);
}

Result<chat::Document> DocumentStore::finish_certain_load(const std::string& key, Result<Fetched> fetched,
                                                          Deadline deadline) {
  if (!fetched) return without_majority({bucket_, key}, fetched.error());
  if (Status named = check_bucket(deadline); !named) return named.error();
  auto version = merged(key, std::move(fetched));
  if (version && version->damage) return *version->damage;
  return written_back(key, std::move(version), deadline);
}

Status DocumentStore::update(const std::string& key, IfUnread if_unread, const Change& change, Deadline deadline) {
  const Instant due = cluster_.resolve(deadline);
  const bool may_go_alone = if_unread == IfUnread::send_alone;
  const bool needs_majority = if_unread == IfUnread::fail_without_majority;
  const Get read = needs_majority ? certain_read_of(key) : read_of(key);
  auto version = merged(key, cluster_.get(read, may_go_alone ? halfway_to(due) : due));
  if (!version && may_go_alone && is_transient(version.error())) version = Version{};
  if (!version) return needs_majority ? without_majority(read.key, version.error()) : version.error();
  return change_and_write(key, *std::move(version), !needs_majority && !rules_.changes_always_hold, change, due);
}

Status DocumentStore::merge_in(const std::string& key, const chat::Document& more, Deadline deadline) {
  const Instant due = cluster_.resolve(deadline);
  auto version = merged(key, cluster_.get(read_of(key), due));
  if (!version) return version.error();
  version->document.merge(more);
  return write(key, *version, due);
}

Status DocumentStore::check_bucket(Deadline deadline) {
  if (bucket_checked_) return Ok{};
  Status checked = cluster_.document_bucket(bucket_, format_.kind, false, deadline);
  if (checked) bucket_checked_ = true;
  return checked;
}

Status DocumentStore::create_bucket(Deadline deadline) {
  return cluster_.document_bucket(bucket_, format_.kind, true, deadline);
}

ClusterTime DocumentStore::now(Deadline deadline) const {
  return time_for_store(cluster_, options_.clock, cluster_.resolve(deadline));
}

Result<DocumentStore::Version> DocumentStore::merged(const std::string& key, Result<Fetched> fetched) const {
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

Result<chat::Document> DocumentStore::written_back(const std::string& key, Result<Version> version, Deadline deadline) {
  if (!version) return version.error();
  if (version->damage && !version->has_sound_sibling) return *version->damage;
  // The merge is right whether or not it can be stored, and the next load tries again.
  if (version->siblings > 1 && !version->damage && options_.write_back) {
    std::ignore = write(key, *version, cluster_.resolve(deadline));
  }
  return std::move(version->document);
}

Status DocumentStore::change_and_write(const std::string& key, Version version, bool may_be_stale, const Change& change,
                                       Instant deadline) {
  const ClusterTime time = now(halfway_to(deadline));
  const chat::Document before = may_be_stale || version.damage ? version.document : chat::Document{};
  if (Status changed = change(version.document, time.latest); !changed) return changed;
  Status confirmed = Ok{};
  if (may_be_stale && chat::depends_on_fresh_copy(before, version.document, time.latest)) {
    auto fresh = merged(key, cluster_.get(certain_read_of(key), halfway_to(deadline)));
    if (fresh) return change_and_write(key, *std::move(fresh), false, change, deadline);
    confirmed = without_majority({bucket_, key}, fresh.error());
  }
  if (version.document == chat::Document{}) return confirmed;
  if (version.damage) chat::keep_only_changes(before, version.document);
  forget_old_removals(key, version, time.earliest, halfway_to(deadline));
  // Written even if nothing changed: what was read may be an earlier try that reached too few nodes.
  const Status written = write(key, version, deadline);
  return written ? confirmed : written;
}

void DocumentStore::forget_old_removals(const std::string& key, Version& version, WallTime now, Instant deadline) {
  const WallTime horizon = now - options_.keep_removals;
  if (version.damage || version.document.removals_before(horizon) < kRemovalsWorthDropping) return;
  Get from_all = read_of(key);
  from_all.all_owners = true;
  auto whole = merged(key, cluster_.get(from_all, deadline));
  if (!whole || whole->damage) return;
  chat::merge_into(format_, whole->document, std::move(version.document));
  version = *std::move(whole);

  chat::Document removals;
  for (const auto& [id, entry] : version.document.entries) {
    if (entry.removed != chat::kNever && entry.removed < horizon) removals.remove(id, entry.removed);
  }
  if (rules_.archive != nullptr && !rules_.archive(*this, key, removals, deadline)) return;
  version.document.forget_removals_before(horizon);
}

Status DocumentStore::write(const std::string& key, const Version& version, Instant deadline) {
  auto request = store_of(format_, {bucket_, key}, version.document, version.context, options_.limits);
  if (!request) return request.error();
  return cluster_.put(*std::move(request), deadline);
}

}  // namespace kindred::client
