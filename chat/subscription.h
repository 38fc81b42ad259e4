#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

// The presence subscriptions of RFC 6121, as two independent values.
namespace kindred::chat {

enum class Wish : std::uint8_t { none, pending, granted };

enum class Stanza : std::uint8_t { subscribe, subscribed, unsubscribe, unsubscribed };

// As the roster's owner sees it.
enum class Direction : std::uint8_t { sent, received };

struct Subscription {
  Wish inbound = Wish::none;   // The contact's wish to see the player.
  Wish outbound = Wish::none;  // The player's wish to see the contact.

  // Empty if either word is unknown. Where the two contradict each other, what `sub` grants counts.
  static std::optional<Subscription> from_words(std::string_view sub, std::string_view ask);

  [[nodiscard]] std::string_view sub() const;
  [[nodiscard]] std::string_view ask() const;

  // With `as_ejabberd`, `subscribed` also turns to/none (if sent) and from/none (if received) into both/none.
  [[nodiscard]] Subscription after(Direction direction, Stanza stanza, bool as_ejabberd = false) const;

  // The state none/in. Contact::hidden() also asks whether the player made the contact.
  [[nodiscard]] bool hidden() const { return inbound == Wish::pending && outbound == Wish::none; }

  bool operator==(const Subscription&) const = default;
};

inline constexpr Subscription kFriends{Wish::granted, Wish::granted};

}  // namespace kindred::chat
