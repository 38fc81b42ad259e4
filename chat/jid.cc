#include "chat/jid.h"

#include <algorithm>

#include "base/json_text.h"
#include "base/text.h"

namespace kindred::chat {
namespace {

constexpr std::size_t kLongestPart = 1023;

Error bad_jid(std::string_view jid, const std::string& cause) {
  return {ErrorCode::invalid, "JID " + quote(jid) + " " + cause};
}

}  // namespace

std::string_view bare_jid(std::string_view jid) { return jid.substr(0, jid.find('/')); }

std::string_view domain_of(std::string_view jid) {
  const std::string_view bare = bare_jid(jid);
  const std::size_t at = bare.find('@');
  return at == std::string_view::npos ? bare : bare.substr(at + 1);
}

Status check_jid(std::string_view jid) {
  const std::string_view bare = bare_jid(jid);
  const std::string_view domain = domain_of(jid);
  const std::size_t local_with_mark = bare.size() - domain.size();
  const std::size_t resource_with_mark = jid.size() - bare.size();
  const bool has_gap = std::ranges::any_of(bare, [](unsigned char c) { return c <= ' '; });
  if (domain.empty() || domain.find('@') != std::string_view::npos || local_with_mark == 1 || resource_with_mark == 1 ||
      has_gap) {
    return bad_jid(jid, "is malformed; write it as name@domain");
  }
  if (std::max({local_with_mark, domain.size() + 1, resource_with_mark}) > kLongestPart + 1) {
    return bad_jid(jid, "has a part of more than " + std::to_string(kLongestPart) + " bytes");
  }
  return check_utf8("a JID", jid);
}

Status check_bare_jid(std::string_view jid) {
  if (bare_jid(jid) != jid) return bad_jid(jid, "has a resource; leave out the part from the slash on");
  return check_jid(jid);
}

}  // namespace kindred::chat
