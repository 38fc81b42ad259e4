#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"

namespace kindred {

// HOST:PORT, where an IPv6 host is written in brackets.
struct Address {
  std::string host;  // Without brackets.
  std::uint16_t port = 0;

  static Result<Address> parse(std::string_view text);

  [[nodiscard]] bool is_ipv6() const { return host.find(':') != std::string::npos; }

  // Whether it means every interface, which can be listened on but not connected to.
  [[nodiscard]] bool is_wildcard() const { return host == "0.0.0.0" || host == "::"; }

  [[nodiscard]] std::string text() const;
  bool operator==(const Address&) const = default;
};

}  // namespace kindred
