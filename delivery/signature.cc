#include "delivery/signature.h"

#include <fmt/core.h>
#include <sodium.h>

#include "proto/base64.h"

namespace kindred::delivery {
namespace {

const unsigned char* bytes_of(std::string_view text) { return reinterpret_cast<const unsigned char*>(text.data()); }

}  // namespace

Result<std::string> signing_key(std::string_view secret) {
  constexpr std::string_view kPrefix = "whsec_";
  if (!secret.starts_with(kPrefix)) return std::string(secret);
  std::optional<std::string> key = from_base64(secret.substr(kPrefix.size()));
  if (key && !key->empty()) return *std::move(key);
  return Error{ErrorCode::invalid, "a secret that starts with whsec_ must go on in base64"};
}

std::string signature_of(std::string_view key, std::string_view id, std::int64_t timestamp, std::string_view payload) {
  const std::string head = fmt::format("{}.{}.", id, timestamp);
  std::string code(crypto_auth_hmacsha256_BYTES, '\0');
  crypto_auth_hmacsha256_state state;
  crypto_auth_hmacsha256_init(&state, bytes_of(key), key.size());
  crypto_auth_hmacsha256_update(&state, bytes_of(head), head.size());
  crypto_auth_hmacsha256_update(&state, bytes_of(payload), payload.size());
  crypto_auth_hmacsha256_final(&state, reinterpret_cast<unsigned char*>(code.data()));
  return "v1," + to_base64(code);
}

}  // namespace kindred::delivery
