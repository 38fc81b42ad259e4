#pragma once

#include <type_traits>

#include "node/peer/envelope.h"
#include "proto/codec.h"

// How a request or a reply travels: encoded to another node, and as it is to a shard of the same one.
namespace kindred::payload {

// Whether T is known to hold no std::string_view. `Outer` are the records that it is part of, since one may hold more
// of its own type.
template <typename T, typename... Outer>
struct OwnsItsBytes : std::bool_constant<!std::is_same_v<T, std::string_view>> {};
template <typename T, typename... Outer>
struct OwnsItsBytes<std::optional<T>, Outer...> : OwnsItsBytes<T, Outer...> {};
template <typename T, typename... Outer>
struct OwnsItsBytes<std::vector<T>, Outer...> : OwnsItsBytes<T, Outer...> {};
template <typename K, typename V, typename... Outer>
struct OwnsItsBytes<std::map<K, V>, Outer...> : OwnsItsBytes<std::variant<K, V>, Outer...> {};
template <typename... Ts, typename... Outer>
struct OwnsItsBytes<std::variant<Ts...>, Outer...> : std::conjunction<OwnsItsBytes<Ts, Outer...>...> {};

template <typename T, typename... Outer, std::size_t... kMember>
auto members_own_their_bytes(std::index_sequence<kMember...>)
    -> std::conjunction<OwnsItsBytes<boost::pfr::tuple_element_t<kMember, T>, T, Outer...>...>;

template <codec::Record T, typename... Outer>
requires(!(std::is_same_v<T, Outer> || ...)) struct OwnsItsBytes<T, Outer...>
    : decltype(members_own_their_bytes<T, Outer...>(std::make_index_sequence<boost::pfr::tuple_size_v<T>>())) {
};

// A message that points at bytes is encoded even within a node, since that is the copy which it needs to outlive them.
template <typename T>
Payload pack(T&& message, bool within_node) {
  using Message = std::remove_cvref_t<T>;
  if constexpr (OwnsItsBytes<Message>::value) {
    if (within_node) return {.value = std::make_shared<Message>(std::forward<T>(message))};
  }
  return {.bytes = codec::encode(message)};
}

// `parcel` must outlive a message that points at bytes.
template <typename T>
Result<T> unpack(const Parcel& parcel) {
  if (parcel.value) return std::move(*static_cast<T*>(parcel.value.get()));
  return codec::decode<T>(parcel.body);
}

}  // namespace kindred::payload
