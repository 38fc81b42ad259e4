#include "chat/address.h"

#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include "base/text.h"
#include "chat/jid.h"

namespace kindred::chat {
namespace {

bool may_be_in_address(UChar32 character, bool in_domain) {
  if (character < 0x80) {
    // A domain may be an IPv6 address, which has colons.
    const std::string_view refused = in_domain ? "\"&'<>\x7f" : "\"&':<>\x7f";
    return refused.find(static_cast<char>(character)) == std::string_view::npos;
  }
  constexpr std::uint32_t kRefused = U_GC_S_MASK | U_GC_Z_MASK | U_GC_C_MASK | U_GC_ME_MASK;
  constexpr UChar32 kNonJoiner = 0x200C;  // Persian and Indic scripts need these two within words.
  constexpr UChar32 kJoiner = 0x200D;
  return (U_GET_GC_MASK(character) & kRefused) == 0 || character == kNonJoiner || character == kJoiner;
}

}  // namespace

Status check_address(std::string_view jid) {
  if (Status sound = check_jid(jid); !sound) return sound;
  const std::string_view bare = bare_jid(jid);
  const std::size_t domain_start = bare.size() - domain_of(bare).size();
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(bare.data());
  for (std::size_t next = 0; next < bare.size();) {
    const std::size_t start = next;
    UChar32 character = 0;
    U8_NEXT_UNSAFE(bytes, next, character);  // check_jid() has seen that it is UTF-8.
    if (may_be_in_address(character, start >= domain_start)) continue;
    return Error{ErrorCode::invalid, "JID " + quote(jid) + " has the character " +
                                         quote(bare.substr(start, next - start)) +
                                         ", which an address may not hold; leave it out"};
  }
  return Ok{};
}

Status check_contact_address(std::string_view jid) {
  if (Status sound = check_address(jid); !sound) return sound;
  if (Status bare = check_bare_jid(jid); !bare) return bare;
  const std::string folded = folded_jid(jid);
  if (folded == jid) return Ok{};
  return Error{ErrorCode::invalid, "JID " + quote(jid) + " is not case-folded, and so would be a second contact for " +
                                       "one address; write it as " + quote(folded)};
}

}  // namespace kindred::chat
