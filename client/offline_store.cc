#include "client/offline_store.h"

#include <xxhash.h>

#include "client/detail/random.h"
#include "client/typed_update.h"

namespace kindred::client {
namespace {

constexpr std::uint32_t kArchivesPerMailbox = 16;

// The key that keeps an id's removal once its mailbox has dropped it. An id's fingerprints are kept with it.
std::string archive_key(const std::string& player, std::string_view id) {
  const std::string_view stem = id.substr(0, id.find(chat::kFingerprintMark));
  return player + "/acknowledged/" + std::to_string(XXH32(stem.data(), stem.size(), 0) % kArchivesPerMailbox);
}

Status archive_removals(DocumentStore& store, const std::string& player, const chat::Document& removals,
                        Instant deadline) {
  std::map<std::string, chat::Document> archives;
  for (const auto& [id, entry] : removals.entries) archives[archive_key(player, id)].remove(id, entry.removed);
  for (const auto& [key, archive] : archives) {
    if (Status stored = store.merge_in(key, archive, deadline); !stored) return stored;
  }
  return Ok{};
}

}  // namespace

using chat::Mailbox;

OfflineStore::OfflineStore(KeyValue& cluster, BucketId bucket, OfflineRules rules, StoreOptions options)
    : documents_(cluster, std::move(bucket), chat::kMailboxFormat, std::move(options),
                 {.changes_always_hold = true, .archive = archive_removals}),
      rules_(rules) {}

Result<std::string> OfflineStore::append(const std::string& player, const Letter& letter, Deadline deadline) {
  const Instant due = documents_.cluster().resolve(deadline);
  const OfflineRules rules = letter.rules.value_or(rules_);
  const std::string id = letter.id.empty() ? std::to_string(random_number()) : letter.id;
  const WallTime earliest = documents_.now(halfway_to(due)).earliest;
  const auto change = [&](Mailbox& mailbox, WallTime now) -> Result<std::string> {
    chat::OfflineMessage message{id, letter.from, letter.stanza, now};
    if (rules.keep_for) message.expires = now + *rules.keep_for;
    mailbox.remove_expired(earliest);
    if (!letter.id.empty() && mailbox.document().forgotten != chat::kNever) {
      const auto archive = viewed_as<Mailbox>(documents_.load(archive_key(player, id), due));
      const Result<bool> repeated = archive ? archive->has_taken(message) : archive.error();
      if (!repeated) return repeated.error();
      if (*repeated) return id;
    }
    if (Status taken = mailbox.append(message, rules.quota); !taken) return taken.error();
    return id;
  };
  return update_as<Mailbox>(documents_, player, IfUnread::send_alone, due, change);
}

Result<std::vector<chat::OfflineMessage>> OfflineStore::fetch(const std::string& player, Deadline deadline) {
  const Instant due = documents_.cluster().resolve(deadline);
  const auto mailbox = viewed_as<Mailbox>(documents_.load(player, due));
  if (!mailbox) return mailbox.error();
  return mailbox->waiting(documents_.now(halfway_to(due)).earliest);
}

Status OfflineStore::acknowledge(const std::string& player, std::span<const std::string> ids, Deadline deadline) {
  const Instant due = documents_.cluster().resolve(deadline);
  const WallTime earliest = documents_.now(halfway_to(due)).earliest;
  const auto change = [&](Mailbox& mailbox, WallTime now) -> Status {
    for (const std::string& id : ids) {
      if (Status taken = mailbox.acknowledge(id, now); !taken) return taken;
    }
    mailbox.remove_expired(earliest);
    return Ok{};
  };
  return update_as<Mailbox>(documents_, player, IfUnread::send_alone, due, change);
}

}  // namespace kindred::client
