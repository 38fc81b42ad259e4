#include "chat/subscription.h"

#include <algorithm>
#include <array>

#include "base/json_text.h"

namespace kindred::chat {
namespace {

// Indexed by two bits: one for inbound, two for outbound.
using Words = std::array<std::string_view, 4>;
constexpr Words kSubWords = {"none", "from", "to", "both"};
constexpr Words kAskWords = {"none", "in", "out", "both"};
constexpr std::size_t kInboundBit = 1;
constexpr std::size_t kOutboundBit = 2;

std::size_t bits_of(const Words& words, std::string_view word) {
  return std::ranges::find_if(words, [word](std::string_view each) { return same_name(each, word); }) - words.begin();
}

std::size_t bits_of(const Subscription& state, Wish wish) {
  return (state.inbound == wish ? kInboundBit : 0) | (state.outbound == wish ? kOutboundBit : 0);
}

}  // namespace

std::optional<Subscription> Subscription::from_words(std::string_view sub, std::string_view ask) {
  if (ask == "subscribe") ask = "out";
  if (ask == "unsubscribe") ask = "none";
  const std::size_t granted = bits_of(kSubWords, sub);
  const std::size_t pending = bits_of(kAskWords, ask);
  if (granted == kSubWords.size() || pending == kAskWords.size()) return std::nullopt;
  const auto wish = [&](std::size_t bit) {
    if ((granted & bit) != 0) return Wish::granted;
    return (pending & bit) != 0 ? Wish::pending : Wish::none;
  };
  return Subscription{wish(kInboundBit), wish(kOutboundBit)};
}

std::string_view Subscription::sub() const { return kSubWords[bits_of(*this, Wish::granted)]; }
std::string_view Subscription::ask() const { return kAskWords[bits_of(*this, Wish::pending)]; }

Subscription Subscription::after(Direction direction, Stanza stanza, bool as_ejabberd) const {
  Subscription next = *this;
  Wish& senders = direction == Direction::sent ? next.outbound : next.inbound;
  Wish& receivers = direction == Direction::sent ? next.inbound : next.outbound;
  switch (stanza) {
    case Stanza::subscribe:
      if (senders == Wish::none) senders = Wish::pending;
      break;
    case Stanza::subscribed:
      if (receivers == Wish::pending || (as_ejabberd && senders == Wish::granted)) receivers = Wish::granted;
      break;
    case Stanza::unsubscribe:
      senders = Wish::none;
      break;
    case Stanza::unsubscribed:
      receivers = Wish::none;
      break;
  }
  return next;
}

}  // namespace kindred::chat
