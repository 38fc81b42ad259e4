#include "api/chat/contact_fields.h"

#include "api/chat/operation.h"
#include "base/ascii.h"
#include "chat/address.h"
#include "chat/calendar.h"

namespace kindred::chat_api {
namespace {

// With these, a roster of 300 contacts fits in one document whatever they hold.
constexpr std::size_t kLongestNick = 1023;
constexpr std::size_t kLongestRemark = 8 * kKiB;

constexpr std::string_view kSubWords[] = {"none", "to", "from", "both"};
constexpr std::string_view kAskWords[] = {"none", "in", "out", "both"};

Field sub_field() {
  return text(2, "sub", "Whose presence is shared: to the player, from the player, both or none.").one_of(kSubWords);
}

Field ask_field() {
  return text(3, "ask", "Which invitations wait: in from the contact, out to it, both or none.").one_of(kAskWords);
}

Field group_field(int number, std::string_view name, std::string_view about) {
  return text(number, name, about).up_to(chat::kLongestGroupName);
}

Status check_creation_time(std::string_view time) {
  if (time.empty() || chat::calendar_time(time)) return Ok{};
  return Error{ErrorCode::invalid, "write it as 2023-11-14 22:15:00, in UTC"};
}

Fields contact_fields() {
  return {text(1, "jid", "The contact's bare JID.").required(),
          sub_field().present(),
          ask_field().present(),
          text(4, "nick", "The player's name for the contact.").up_to(kLongestNick).present(),
          group_field(5, "group", "The first of its groups, or **Default.").present(),
          group_field(6, "groups", "All of its groups.").list().present(),
          text(7, "note", "The player's note.").up_to(kLongestRemark),
          integer(8, "priority", "The player's rank for the contact.").or_text(),
          text(9, "askm", "What the contact wrote with its invitation.").up_to(kLongestRemark).present(),
          text(10, "ask_stanza", "The whole stanza of its waiting invitation.").up_to(chat::kLongestAskStanza),
          flag(11, "approved", "Whether an invitation from it will be granted at once."),
          flag(12, "hidden", "Whether it is only an invitation, to be left out of the roster that a client is sent."),
          text(13, "created_at", "When it was added, as 2023-11-14 22:15:00 in UTC.").checked_by(check_creation_time)};
}

std::optional<std::int64_t> priority_in(const Json& value) {
  return value.if_integer() != nullptr ? *value.if_integer() : parse_integer<std::int64_t>(value.text());
}

}  // namespace

const Shape& contact_shape() {
  static const Shape shape{"Contact", contact_fields(), true};
  return shape;
}

const Shape& imported_contact_shape() {
  static const Shape shape = [] {
    Shape imported{"ImportedContact", contact_fields()};
    for (Field& field : imported.fields) field.is_required = false;
    imported.fields.front() = imported.fields.front().required().checked_by(chat::check_contact_address);
    return imported;
  }();
  return shape;
}

chat::Contact contact_in(const Json& imported) {
  const auto word = [&](std::string_view name) { return optional_text(imported[name]).value_or("none"); };
  chat::Contact contact{
      .jid = imported["jid"].text(),
      .nick = imported["nick"].text(),
      .note = imported["note"].text(),
      .priority = priority_in(imported["priority"]),
      .subscription = chat::Subscription::from_words(word("sub"), word("ask")).value_or(chat::Subscription{}),
      .ask_message = imported["askm"].text(),
      .created_at = imported["created_at"].text(),
      .approved = imported["approved"].is_true(),
      .ask_stanza = imported["ask_stanza"].text(),
      .listed = imported["hidden"] == Json(false)};
  std::vector<std::string> groups = texts_in(imported["groups"]);
  groups.insert(groups.begin(), imported["group"].text());
  std::erase_if(groups, [](const std::string& name) { return name.empty() || name == chat::kDefaultGroup; });
  if (groups.empty()) return contact;
  contact.group = groups.front();
  contact.other_groups.insert(groups.begin(), groups.end());
  contact.other_groups.erase(contact.group);
  return contact;
}

Fields edit_fields() {
  return {text(5, "nick", "The player's name for the contact.").up_to(kLongestNick),
          text(6, "note", "The player's note.").up_to(kLongestRemark),
          integer(7, "priority", "The player's rank for the contact."),
          group_field(8, "groups", "Replaces the groups that the contact is seen to have.").wrapped_list(),
          group_field(9, "add_groups", "Groups to put it in.").list(),
          group_field(10, "remove_groups", "Groups to take it out of.").list(),
          flag(11, "approved", "Whether an invitation from it will be granted at once."),
          group_field(12, "group", "Short for groups with one name.")};
}

chat::ContactEdit edit_in(const Json& request) {
  chat::ContactEdit edit{.nick = optional_text(request["nick"]),
                         .group = optional_text(request["group"]),
                         .note = optional_text(request["note"]),
                         .priority = priority_in(request["priority"]),
                         .add_groups = texts_in(request["add_groups"]),
                         .remove_groups = texts_in(request["remove_groups"])};
  if (request["groups"]) edit.groups = texts_in(request["groups"]);
  if (request["approved"]) edit.approved = request["approved"].is_true();
  return edit;
}

Fields invitation_fields() {
  return {
      text(5, "message", "What the contact wrote with its invitation.").up_to(kLongestRemark),
      text(6, "stanza", "The invitation's whole stanza, which is kept while it waits.").up_to(chat::kLongestAskStanza)};
}

const Shape& subscription_shape() {
  static const Shape shape{"Subscription", {sub_field().present(), ask_field().present()}};
  return shape;
}

Json subscription_json(chat::Subscription state) { return Json::Object{{"sub", state.sub()}, {"ask", state.ask()}}; }

}  // namespace kindred::chat_api
