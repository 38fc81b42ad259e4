#include <fmt/core.h>

#include "api/chat/operation.h"
#include "base/ascii.h"
#include "base/rfc3339.h"
#include "base/size.h"

namespace kindred::chat_api {
namespace {

constexpr std::size_t kDefaultPage = 50;
constexpr std::int64_t kLongestPage = 1000;
constexpr std::size_t kMostPageBytes = 8 * kMiB;
constexpr std::size_t kLongestAuthor = 3071;  // A full JID.

// Ids are strings, because many JSON readers would round so large a number.
Status check_message_id(std::string_view id) {
  if (parse_integer<std::uint64_t>(id)) return Ok{};
  return Error{ErrorCode::invalid, "a message's id is a string of digits, as a post or POST /chat/ids gives"};
}

Field id_field(int number, std::string_view name, std::string_view about) {
  return text(number, name, about).checked_by(check_message_id);
}

chat::MessageId id_in(const Json& field) {
  return chat::MessageId{parse_integer<std::uint64_t>(field.text()).value_or(0)};
}

std::string id_text(chat::MessageId id) { return std::to_string(static_cast<std::uint64_t>(id)); }

std::string id_reply(chat::MessageId id) { return fmt::format(R"({{"id":"{}"}})", id_text(id)); }

chat::Channels channels_for(Call& call) {
  return {call.cluster,
          call.channel_memory,
          {.type = call.text("type"), .on_damage = call.options.on_damage, .most_page_bytes = kMostPageBytes}};
}

Async<chat::Channels::Page> page_for(Call& call, chat::Channels& channels) {
  const std::string& channel = call.text("channel");
  const std::size_t count = call["limit"] ? call["limit"].count() : kDefaultPage;
  if (call["before"]) return channels.before(channel, id_in(call["before"]), count, call.deadline);
  if (call["after"]) return channels.after(channel, id_in(call["after"]), count, call.deadline);
  if (call["around"]) return channels.around(channel, id_in(call["around"]), count, call.deadline);
  return channels.latest(channel, count, call.deadline);
}

Json message_json(const chat::Message& message) {
  Json::Object members{{"id", id_text(message.id)},
                       {"author", message.author},
                       {"text", message.text},
                       {"posted", format_rfc3339(chat::time_of(message.id))}};
  if (message.edited) members.emplace_back("edited", format_rfc3339(*message.edited));
  return members;
}

Async<std::string> read_history(Call& call) {
  if (call["before"] ? call["after"] || call["around"] : call["after"] && call["around"]) {
    const Error several{ErrorCode::invalid, "give only one of before, after and around"};
    co_return call.refuse(call["around"] ? "around" : "after", several);
  }
  chat::Channels channels = channels_for(call);
  const chat::Channels::Page page = co_await page_for(call, channels);
  Json::Array messages(page.size());
  std::ranges::transform(page, messages.begin(), message_json);
  co_return R"({"messages":)" + Json(std::move(messages)).dump() + "}";
}

Async<std::string> post_message(Call& call) {
  chat::Channels channels = channels_for(call);
  const std::string& channel = call.text("channel");
  chat::MessageId id = id_in(call["id"]);
  if (call["id"]) {
    co_await channels.post_as(channel, id, call.text("author"), call.text("text"), call.deadline);
  } else {
    id = co_await channels.post(channel, call.text("author"), call.text("text"), call.deadline);
  }
  co_return id_reply(id);
}

Async<std::string> edit_message(Call& call) {
  chat::Channels channels = channels_for(call);
  co_await channels.edit(call.text("channel"), id_in(call["id"]), call.text("text"), call.deadline);
  co_return std::string(kEmptyReply);
}

Async<std::string> remove_message(Call& call) {
  chat::Channels channels = channels_for(call);
  co_await channels.remove(call.text("channel"), id_in(call["id"]), call.deadline);
  co_return std::string(kEmptyReply);
}

Async<std::string> make_id(Call& call) {
  chat::Channels channels = channels_for(call);
  const chat::MessageId id = co_await channels.next_id(call.deadline);
  co_return id_reply(id);
}

}  // namespace

void add_history_operations(Operations& table) {
  using enum ErrorCode;
  static const Shape message{
      "ChannelMessage",
      {text(1, "id", "Digits, which rise with time.").present(), text(2, "author", "Who wrote it.").present(),
       text(3, "text", "What it says.").present(), timestamp(4, "posted", "The time in its id.").present(),
       timestamp(5, "edited", "Absent if it has not been edited.")}};
  const std::string path = "/chat/history/{type}/{channel}";
  const Fields channel = {text(1, "channel", "The channel, which is a bucket of that type.").holding("message"),
                          text(2, "type", "The bucket type that holds channels, such as history.").required()};
  const Field id = id_field(4, "id", "The message's id.").required();
  const Field body = text(5, "text", "What the message says.").present();
  const Field new_id = text(1, "id", "Digits, which rise with time.").present();

  table.push_back(
      {70,
       "read_history",
       "GET",
       path,
       "Give a page of a channel, oldest first: the latest messages, unless an id is given",
       Access::list,
       channel + Fields{integer(4, "limit", "How many. 50 if absent.").between(1, kLongestPage),
                        id_field(5, "before", "Those before this id."), id_field(6, "after", "Those after this id."),
                        id_field(7, "around", "This id and those on both sides of it.")},
       {object(1, "messages", message, "Fewer than the limit only where the channel ends.").list().present()},
       read_history});
  table.push_back(
      {71,
       "post_message",
       "POST",
       path,
       "Add a message to a channel",
       Access::write,
       channel + Fields{id_field(4, "id", "With one from POST /chat/ids, the call is safe to repeat.").blamed(conflict),
                        body, text(6, "author", "Who wrote it.").required().up_to(kLongestAuthor)},
       {new_id},
       post_message,
       false,
       kLargestRequest});
  table.push_back({72,
                   "edit_message",
                   "POST",
                   path + "/edit",
                   "Replace a message's text",
                   Access::write,
                   channel + Fields{id.blamed(not_found).blamed(conflict), body},
                   {},
                   edit_message,
                   false,
                   kLargestRequest});
  table.push_back({73,
                   "remove_message",
                   "POST",
                   path + "/remove",
                   "Delete a message for good",
                   Access::write,
                   channel + Fields{id},
                   {},
                   remove_message});
  table.push_back({74,
                   "make_message_id",
                   "POST",
                   "/chat/ids",
                   "Make an id for a message that is about to be posted",
                   Access::user,
                   {},
                   {new_id},
                   make_id});
}

}  // namespace kindred::chat_api
