#pragma once

#include "api/chat/shape.h"
#include "chat/contact.h"

// How requests and replies spell a roster's contacts.
namespace kindred::chat_api {

// As `kindred roster show --json` prints one.
[[nodiscard]] const Shape& contact_shape();

// The same members, of which only the JID is required.
[[nodiscard]] const Shape& imported_contact_shape();
[[nodiscard]] chat::Contact contact_in(const Json& imported);

// Fields 5 to 12 of a request.
[[nodiscard]] Fields edit_fields();
[[nodiscard]] chat::ContactEdit edit_in(const Json& request);

// Fields 5 and 6 of a request.
[[nodiscard]] Fields invitation_fields();

[[nodiscard]] const Shape& subscription_shape();
[[nodiscard]] Json subscription_json(chat::Subscription state);

}  // namespace kindred::chat_api
