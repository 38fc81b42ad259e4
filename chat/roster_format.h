#pragma once

#include "chat/contact.h"
#include "chat/envelope.h"

// How a roster's contacts are spelled in the envelope, and what its log records mean.
namespace kindred::chat {

// The two fields that `sub` and `ask` are stamped as.
inline constexpr std::string_view kInbound = "$in";
inline constexpr std::string_view kOutbound = "$out";

extern const Format kRosterFormat;
inline constexpr std::uint32_t kRosterCopies = 5;

// A `change_ask` whose own document lacked the contact stays in the log. This makes those changes to the contacts that
// a merge has brought, as of the records' own times. Calling it again changes nothing.
void apply_held_asks(Document& roster);

[[nodiscard]] Subscription subscription_of(const Entry& contact);

// Stamps only the directions that it alters.
void set_subscription(Entry& contact, Subscription next, WallTime time);

// Stamps the field only if that alters it.
void set_text(Entry& contact, std::string_view name, std::string_view text, WallTime time);

}  // namespace kindred::chat
