#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

// Addresses of the form local@domain/resource.
namespace kindred::chat {

[[nodiscard]] std::string_view bare_jid(std::string_view jid);
[[nodiscard]] std::string_view domain_of(std::string_view jid);

// One spelling for all that name the same address: the local part and the domain in Unicode's NFKC_Casefold form, with
// no final dot. The resource stays as it is.
[[nodiscard]] std::string folded_jid(std::string_view jid);

// The local part and the resource are optional.
Status check_jid(std::string_view jid);
Status check_bare_jid(std::string_view jid);

}  // namespace kindred::chat
