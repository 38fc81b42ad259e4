#include "client/document_store.h"

#include "base/text.h"
#include "crdt/chat/kinds.h"
#include "ring/layout.h"

namespace kindred::client {
namespace {

// Fewer old removals than this cost less than the read of every owner that dropping them takes.
constexpr std::size_t kRemovalsWorthDropping = 16;

std::string document_at(const chat::Format& format, const ObjectKey& key) {
  return "the " + std::string(format.kind) + " document at " + describe(key);
}

}  // namespace

DocumentStore::DocumentStore(Client& client, BucketId bucket, const chat::Format& format, std::uint32_t copies,
                             StoreOptions options)
    : client_(client), bucket_(std::move(bucket)), format_(format), copies_(copies), options_(std::move(options)) {}

Result<chat::Document> DocumentStore::load(const std::string& key, Deadline deadline) {
  const Instant due = client_.resolve(deadline);
  return finish_load(key, client_.get(read_of(key), due), due);
}

Get DocumentStore::read_of(const std::string& key) const { return {.key = {bucket_, key}, .keep_siblings = true}; }

Result<chat::Document> DocumentStore::finish_load(const std::string& key, Result<Fetched> fetched, Deadline deadline) {
  auto version = merged(key, std::move(fetched));
  if (!version) return version.error();
  // The merge is right whether or not it can be stored, and the next load tries again.
  if (version->siblings > 1 && options_.write_back) std::ignore = write(key, *version, client_.resolve(deadline));
  return std::move(version->document);
}

Status DocumentStore::update(const std::string& key, IfUnread if_unread, const Change& change, Deadline deadline) {
  const Instant due = client_.resolve(deadline);
  const bool may_go_alone = if_unread == IfUnread::send_alone;
  auto version = merged(key, client_.get(read_of(key), may_go_alone ? halfway_to(due) : due));
  if (!version && may_go_alone && is_transient(version.error())) version = Version{};
  if (!version) return version.error();
  forget_old_removals(key, *version, halfway_to(due));
  if (Status changed = change(version->document, now()); !changed) return changed;
  if (version->document == chat::Document{}) return Ok{};
  // Written even if nothing changed: what was read may be an earlier try that reached too few nodes.
  return write(key, *version, due);
}

Result<DocumentStore::Version> DocumentStore::merged(const std::string& key, Result<Fetched> fetched) const {
  fetched = from_an_owner({bucket_, key}, std::move(fetched));
  if (!fetched) return fetched.error();
  auto document = merge_fetched(format_, {bucket_, key}, *fetched, options_.limits);
  if (!document) return document.error();
  return Version{*std::move(document), std::move(fetched->context), fetched->siblings.size()};
}

void DocumentStore::forget_old_removals(const std::string& key, Version& version, Instant deadline) {
  const WallTime horizon = now() - options_.keep_removals;
  if (version.document.removals_before(horizon) < kRemovalsWorthDropping) return;
  Get from_all = read_of(key);
  from_all.all_owners = true;
  if (auto whole = merged(key, client_.get(from_all, deadline))) {
    whole->document.merge(std::move(version.document));
    version = *std::move(whole);
    version.document.forget_removals_before(horizon);
  }
}

Status DocumentStore::write(const std::string& key, const Version& version, Instant deadline) {
  auto request = store_of(format_, {bucket_, key}, version.document, version.context, options_.limits);
  if (!request) return request.error();
  if (!prepared_) {
    // The write keeps siblings whatever the properties say, so it need not wait until they can be set.
    Status prepared = prepare_bucket(halfway_to(deadline));
    if (!prepared && prepared.error().code == ErrorCode::conflict) return prepared;
    prepared_ = prepared || !is_transient(prepared.error());
  }
  return client_.put(*std::move(request), deadline);
}

Status DocumentStore::prepare_bucket(Instant deadline) {
  const auto present = client_.properties(bucket_, deadline);
  if (!present) return present.error();
  const Result<bool> has_kind = names_our_kind(*present);
  if (!has_kind) return has_kind.error();
  if (*has_kind && present->allow_mult == true) return Ok{};

  BucketProperties wanted{.allow_mult = true, .others = {{std::string(chat::kKindProperty), quote(format_.kind)}}};
  if (!*has_kind && present->n_val == kDefaultCopies && copies_ != kDefaultCopies) {
    const Result<bool> empty = is_empty(deadline);
    if (!empty && is_transient(empty.error())) return empty.error();
    if (empty && *empty) wanted.n_val = copies_;
  }
  return client_.set_properties(bucket_, wanted, deadline);
}

Status DocumentStore::check_bucket(Deadline deadline) {
  const Instant due = client_.resolve(deadline);
  const auto present = client_.properties(bucket_, due);
  if (!present) return present.error();
  const Result<bool> has_kind = names_our_kind(*present);
  if (!has_kind) return has_kind.error();
  const Result<bool> unused = *has_kind ? false : is_empty(due);
  if (!unused) return unused.error();
  if (!*unused) return Ok{};
  return Error{ErrorCode::not_found,
               describe(bucket_) + " holds no " + std::string(format_.kind) + " documents at all; is its name right?"};
}

// False if they name no kind.
Result<bool> DocumentStore::names_our_kind(const BucketProperties& properties) const {
  const auto named = properties.others.find(std::string(chat::kKindProperty));
  if (named == properties.others.end() || named->second == quote(chat::kNoKind)) return false;
  if (named->second == quote(format_.kind)) return true;
  return Error{ErrorCode::conflict, describe(bucket_) + " holds documents of kind " + named->second + ", not " +
                                        quote(format_.kind) + "; give each kind a bucket of its own"};
}

Result<bool> DocumentStore::is_empty(Instant deadline) {
  const auto sample = client_.range({.bucket = bucket_, .limit = 1}, deadline);
  if (!sample) return sample.error();
  return sample->rows.empty() && !sample->more;
}

Result<chat::Document> merge_fetched(const chat::Format& format, const ObjectKey& key, const Fetched& fetched,
                                     const chat::DocumentLimits& limits) {
  std::vector<std::string_view> values;
  for (const Sibling& sibling : fetched.siblings) {
    if (!sibling.deleted) values.emplace_back(sibling.content.value);
  }
  auto document = chat::merge_siblings(format, values, limits);
  if (document) return document;
  return Error{document.error().code, (values.size() > 1 ? "a sibling of " : "") + document_at(format, key) +
                                          " cannot be read: " + document.error().message +
                                          ". It is left as it is; if this is the right bucket, mend or delete it"};
}

Result<Store> store_of(const chat::Format& format, ObjectKey key, const chat::Document& document, std::string context,
                       const chat::DocumentLimits& limits) {
  auto content = chat::content_of(format, document, limits);
  if (!content) {
    return Error{content.error().code, document_at(format, key) + " cannot be written: " + content.error().message};
  }
  return Store{.key = std::move(key),
               .content = *std::move(content),
               .context = std::move(context),
               .keep_siblings = true,
               .repeatable = true};
}

Result<Fetched> from_an_owner(const ObjectKey& key, Result<Fetched> fetched) {
  if (fetched && fetched->partial) return Error{ErrorCode::unavailable, "no owner of " + describe(key) + " answered"};
  return fetched;
}

}  // namespace kindred::client
