#include "client/offline_store.h"

#include "client/detail/random.h"
#include "client/detail/typed_update.h"

namespace kindred::client {

using chat::Mailbox;

OfflineStore::OfflineStore(Client& client, BucketId bucket, OfflineRules rules, StoreOptions options)
    : documents_(client, std::move(bucket), chat::kMailboxFormat, kCopies, std::move(options)), rules_(rules) {}

Result<std::string> OfflineStore::append(const std::string& player, const Letter& letter, Deadline deadline) {
  const OfflineRules rules = letter.rules.value_or(rules_);
  const auto change = [&](Mailbox& mailbox, WallTime now) -> Result<std::string> {
    chat::OfflineMessage message{letter.id, letter.from, letter.stanza, now};
    if (message.id.empty()) message.id = std::to_string(random_number());
    if (rules.keep_for) message.expires = now + *rules.keep_for;
    mailbox.remove_expired(now);
    if (Status taken = mailbox.append(message, rules.quota); !taken) return taken.error();
    return message.id;
  };
  return update_as<Mailbox>(documents_, player, IfUnread::send_alone, deadline, change);
}

Result<std::vector<chat::OfflineMessage>> OfflineStore::fetch(const std::string& player, Deadline deadline) {
  const auto mailbox = viewed_as<Mailbox>(documents_.load(player, deadline));
  if (!mailbox) return mailbox.error();
  return mailbox->waiting(documents_.now());
}

Status OfflineStore::acknowledge(const std::string& player, std::span<const std::string> ids, Deadline deadline) {
  const auto change = [&](Mailbox& mailbox, WallTime now) -> Status {
    for (const std::string& id : ids) {
      if (Status taken = mailbox.acknowledge(id, now); !taken) return taken;
    }
    mailbox.remove_expired(now);
    return Ok{};
  };
  return update_as<Mailbox>(documents_, player, IfUnread::send_alone, deadline, change);
}

}  // namespace kindred::client
