#include "chat/address.h"

#include <catch2/catch.hpp>

namespace kindred::chat {
namespace {

TEST_CASE("an address may be in any script, and its resource may hold anything") {
  CHECK(check_contact_address(GENERATE("zoë@x", "정글러@채팅.example", "हिन्दी@x", "a+b_c.d\\20e@x", "x", "a@[::1]"))
            .ok());
  CHECK(check_address("Ann@X/<🎮 & co>").ok());
}

TEST_CASE("an address may hold no markup, symbol or invisible character") {
  CHECK_FALSE(check_address(GENERATE("<b>@x", "a:b@x", "a@x'", "😀@x", "a@☃", "a\u00a0b@x", "a\u200b@x")).ok());
}

}  // namespace
}  // namespace kindred::chat
