#include "api/chat/login_parts.h"
#include "api/chat/operation.h"
#include "base/rfc3339.h"
#include "chat/address.h"
#include "chat/store/mailboxes.h"

namespace kindred::chat_api {
namespace {

constexpr std::size_t kLongestOfflineId = 1023;

Async<std::string> append_offline(Call& call) {
  chat::OfflineRules rules;
  if (call["quota"]) rules.quota = call["quota"].count();
  if (call["keep_seconds"]) rules.keep_for = std::chrono::seconds(call["keep_seconds"].count());
  chat::Mailboxes mailboxes(call.cluster, call.bucket(), rules, call.options);
  const chat::Letter letter{call.text("from"), call.text("stanza"), call.text("id")};
  const std::string id = co_await mailboxes.append(call.player(), letter, call.deadline);
  co_return Json(Json::Object{{"id", id}}).dump();
}

Async<std::string> fetch_offline(Call& call) {
  chat::Mailboxes mailboxes(call.cluster, call.bucket(), {}, call.options);
  const std::vector<chat::OfflineMessage> messages = co_await mailboxes.fetch(call.player(), call.deadline);
  co_return R"({"messages":)" + waiting_messages_json(messages).dump() + "}";
}

Async<std::string> acknowledge_offline(Call& call) {
  chat::Mailboxes mailboxes(call.cluster, call.bucket(), {}, call.options);
  const std::vector<std::string> ids = texts_in(call["ids"]);
  co_await mailboxes.acknowledge(call.player(), ids, call.deadline);
  co_return std::string(kEmptyReply);
}

}  // namespace

Field waiting_messages_field(int number) {
  static const Shape shape{
      "OfflineMessage",
      {text(1, "id", "By this it is acknowledged.").present(), text(2, "from", "The sender's JID.").present(),
       text(3, "stanza", "The message, as it was given.").present(),
       timestamp(4, "arrived", "When it was stored.").present(),
       timestamp(5, "expires", "Absent if it waits for ever.")}};
  return object(number, "messages", shape, "The waiting messages, in order of arrival.").list().present();
}

Json waiting_messages_json(const std::vector<chat::OfflineMessage>& messages) {
  Json::Array shown;
  for (const chat::OfflineMessage& message : messages) {
    Json::Object members{{"id", message.id},
                         {"from", message.from},
                         {"stanza", message.stanza},
                         {"arrived", format_rfc3339(message.arrived)}};
    if (message.expires) members.emplace_back("expires", format_rfc3339(*message.expires));
    shown.emplace_back(std::move(members));
  }
  return shown;
}

void add_offline_operations(Operations& table) {
  const std::string path = "/chat/offline/{bucket}/{player}";
  const Fields player = player_fields("offline");
  add_bucket_operations(table,
                        {50, "create_offline_bucket", "check_offline_bucket", "/chat/offline/{bucket}", "offline"});
  table.push_back({52,
                   "fetch_offline",
                   "GET",
                   path,
                   "Give the messages that wait for a player, and leave them there",
                   Access::read,
                   player,
                   {waiting_messages_field(1)},
                   fetch_offline});
  table.push_back(
      {53,
       "append_offline",
       "POST",
       path,
       "Keep a message for a player who is away",
       Access::write,
       player + Fields{text(4, "from", "The sender's JID.").required().checked_by(chat::check_address),
                       text(5, "stanza", "The message, as any text.").required(),
                       text(6, "id", "With one, the call is safe to repeat. It must be new to this mailbox.")
                           .not_empty()
                           .up_to(kLongestOfflineId)
                           .blamed(ErrorCode::conflict),
                       integer(7, "quota", "A mailbox with this many refuses one more. 100 if absent.")
                           .between(0, INT32_MAX)
                           .blamed(ErrorCode::too_large),
                       integer(8, "keep_seconds", "How long it may wait. For ever if absent.").between(1, INT32_MAX)},
       {text(1, "id", "The id that was given, or else a new one.").present()},
       append_offline,
       false,
       kLargestRequest});
  table.push_back(
      {54,
       "acknowledge_offline",
       "POST",
       path + "/ack",
       "Remove delivered messages for good",
       Access::write,
       player + Fields{text(4, "ids", "The ids of the messages.").required().up_to(2 * kLongestOfflineId).list()},
       {},
       acknowledge_offline,
       false,
       kLargestRequest});
}

}  // namespace kindred::chat_api
