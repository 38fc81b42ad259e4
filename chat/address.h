#pragma once

#include <string_view>

#include "base/result.h"

// Stricter checks than those of jid.h, for callers that may have no XMPP library to prepare their JIDs.
namespace kindred::chat {

// As check_jid(). Besides, the part before any slash may hold no markup, emoji, symbol or control character, as in
// RFC 7622.
Status check_address(std::string_view jid);

// The same for a roster's contact, which is bare. Contacts compare as bytes, so it must also be case-folded.
Status check_contact_address(std::string_view jid);

}  // namespace kindred::chat
