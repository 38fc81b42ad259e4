#include <fmt/core.h>

#include "api/chat/login_parts.h"
#include "api/chat/operation.h"
#include "chat/store/login.h"

namespace kindred::chat_api {
namespace {

Async<std::string> log_in(Call& call) {
  chat::Rosters rosters(call.cluster, call.bucket("rosters"), {}, call.options);
  chat::PrivacyLists privacy(call.cluster, call.bucket("privacy"), call.options);
  chat::Mailboxes offline(call.cluster, call.bucket("offline"), {}, call.options);
  const chat::Login login = co_await chat::load_login(call.player(), rosters, privacy, offline, call.deadline);
  co_return fmt::format(R"({{"roster":{},"privacy":{},"messages":{}}})", roster_json(login.roster),
                        privacy_json(login.privacy).dump(), waiting_messages_json(login.messages).dump());
}

}  // namespace

void add_login_operation(Operations& table) {
  table.push_back({1,
                   "login",
                   "GET",
                   "/chat/login/{player}",
                   "Give the roster, the privacy lists and the waiting messages, read in one round trip",
                   Access::read,
                   {type_field(), text(3, "player", "The player's key, such as sum1234.").required(),
                    text(4, "rosters", "The bucket of rosters.").holding("roster"),
                    text(5, "privacy", "The bucket of privacy lists.").holding("privacy"),
                    text(6, "offline", "The bucket of offline messages.").holding("offline")},
                   {object(1, "roster", roster_shape(), "The player's contacts.").present(),
                    object(2, "privacy", privacy_shape(), "The player's blocks and privacy lists.").present(),
                    waiting_messages_field(3)},
                   log_in});
}

}  // namespace kindred::chat_api
