#include "client/privacy_store.h"

#include "chat/jid.h"
#include "client/typed_update.h"

namespace kindred::client {

using chat::Privacy;

PrivacyStore::PrivacyStore(KeyValue& cluster, BucketId bucket, StoreOptions options)
    : documents_(cluster, std::move(bucket), chat::kPrivacyFormat, std::move(options)) {}

Result<Privacy> PrivacyStore::load(const std::string& player, Deadline deadline) {
  return viewed_as<Privacy>(documents_.load_for_certain(player, deadline));
}

Status PrivacyStore::block(const std::string& player, std::string_view jid, Deadline deadline) {
  return update_as<Privacy>(documents_, player, IfUnread::send_alone, deadline,
                            [&](Privacy& privacy, WallTime now) { return privacy.block(jid, now); });
}

Status PrivacyStore::unblock(const std::string& player, std::string_view jid, Deadline deadline) {
  return update_as<Privacy>(documents_, player, IfUnread::send_alone, deadline,
                            [&](Privacy& privacy, WallTime now) { return privacy.unblock(jid, now); });
}

Status PrivacyStore::set_list(const std::string& player, std::string_view name,
                              std::span<const chat::PrivacyRule> rules, Deadline deadline) {
  return update_as<Privacy>(documents_, player, IfUnread::fail_without_majority, deadline,
                            [&](Privacy& privacy, WallTime now) { return privacy.set_list(name, rules, now); });
}

Status PrivacyStore::remove_list(const std::string& player, std::string_view name, Deadline deadline) {
  return update_as<Privacy>(documents_, player, IfUnread::fail_without_majority, deadline,
                            [&](Privacy& privacy, WallTime now) { return privacy.remove_list(name, now); });
}

Status PrivacyStore::set_default(const std::string& player, std::string_view name, Deadline deadline) {
  return update_as<Privacy>(documents_, player, IfUnread::fail, deadline,
                            [&](Privacy& privacy, WallTime now) { return privacy.set_default(name, now); });
}

Result<PrivacyStore::Verdict> PrivacyStore::check(const std::string& player, const chat::PrivacyQuestion& question,
                                                  RosterStore& rosters, Deadline deadline) {
  if (Status sound = chat::check_jid(question.other_jid); !sound) return sound.error();
  const Instant due = documents_.cluster().resolve(deadline);
  const auto privacy = load(player, due);
  if (!privacy) return privacy.error();
  const auto roster = privacy->needs_roster(question)
                          ? viewed_as<chat::Roster>(rosters.documents().load_for_certain(player, due))
                          : chat::Roster();
  if (!roster) return roster.error();
  const Result<bool> allowed = privacy->decide(question, *roster);
  if (!allowed) return allowed.error();
  return *allowed ? Verdict::allowed : Verdict::denied;
}

}  // namespace kindred::client
