#include "chat/store/privacy_lists.h"

#include "chat/jid.h"
#include "chat/store/typed_update.h"

namespace kindred::chat {

PrivacyLists::PrivacyLists(KeyValue& cluster, BucketId bucket, StoreOptions options)
    : documents_(cluster, std::move(bucket), kPrivacyFormat, std::move(options)) {}

Async<Privacy> PrivacyLists::load(const std::string& player, Instant deadline) {
  Document document = co_await documents_.load_for_certain(player, deadline);
  co_return Privacy(std::move(document));
}

Async<Ok> PrivacyLists::block(const std::string& player, std::string_view jid, Instant deadline) {
  const auto change = [&](Privacy& privacy, WallTime now) { return privacy.block(jid, now); };
  co_return co_await update_as<Privacy>(documents_, player, IfUnread::send_alone, deadline, change);
}

Async<Ok> PrivacyLists::unblock(const std::string& player, std::string_view jid, Instant deadline) {
  const auto change = [&](Privacy& privacy, WallTime now) { return privacy.unblock(jid, now); };
  co_return co_await update_as<Privacy>(documents_, player, IfUnread::send_alone, deadline, change);
}

Async<Ok> PrivacyLists::set_list(const std::string& player, std::string_view name, std::span<const PrivacyRule> rules,
                                 Instant deadline) {
  const auto change = [&](Privacy& privacy, WallTime now) { return privacy.set_list(name, rules, now); };
  co_return co_await update_as<Privacy>(documents_, player, IfUnread::fail_without_majority, deadline, change);
}

Async<Ok> PrivacyLists::remove_list(const std::string& player, std::string_view name, Instant deadline) {
  const auto change = [&](Privacy& privacy, WallTime now) { return privacy.remove_list(name, now); };
  co_return co_await update_as<Privacy>(documents_, player, IfUnread::fail_without_majority, deadline, change);
}

Async<Ok> PrivacyLists::set_default(const std::string& player, std::string_view name, Instant deadline) {
  const auto change = [&](Privacy& privacy, WallTime now) { return privacy.set_default(name, now); };
  co_return co_await update_as<Privacy>(documents_, player, IfUnread::fail, deadline, change);
}

Async<PrivacyLists::Verdict> PrivacyLists::check(const std::string& player, const PrivacyQuestion& question,
                                                 Rosters& rosters, Instant deadline) {
  co_await check_jid(question.other_jid);
  const Privacy privacy = co_await load(player, deadline);
  Document roster;
  if (privacy.needs_roster(question)) roster = co_await rosters.documents().load_for_certain(player, deadline);
  const Result<bool> allowed = privacy.decide(question, Roster(std::move(roster)));
  if (!allowed) co_return allowed.error();
  co_return *allowed ? Verdict::allowed : Verdict::denied;
}

}  // namespace kindred::chat
