#include "base/address.h"

#include "base/ascii.h"
#include "base/text.h"

namespace kindred {

Result<Address> Address::parse(std::string_view text) {
  const Error malformed{ErrorCode::invalid, quote(text) + " is not an address: write HOST:PORT, as in 127.0.0.1:8098"};
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) return malformed;

  std::string_view host = text.substr(0, colon);
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  if (!is_made_of(host, bracketed ? ".-_:%" : ".-_")) return malformed;

  const std::uint16_t port = parse_integer<std::uint16_t>(text.substr(colon + 1)).value_or(0);
  if (port == 0) return malformed;
  return Address{std::string(host), port};
}

std::string Address::text() const { return (is_ipv6() ? "[" + host + "]" : host) + ":" + std::to_string(port); }

}  // namespace kindred
