#include "proto/context.h"

#include <xxhash.h>

#include "base/text.h"
#include "proto/base64.h"
#include "proto/codec.h"

namespace kindred {
namespace {

constexpr char kVersion = 1;
constexpr std::size_t kChecksumBytes = sizeof(XXH32_canonical_t);

// Far above any real token, and low enough that a made-up clock cannot bloat the object that it joins.
constexpr std::size_t kLargestContext = std::size_t{256} * 1024;

// Seeds the checksum, so that one kind of token never passes for another.
enum class Kind : std::uint32_t { context = 1, continuation = 2 };

template <typename T>
struct Token {
  std::uint64_t subject = 0;
  T value;
};

std::string checksum(Kind kind, std::string_view bytes) {
  XXH32_canonical_t sum;
  XXH32_canonicalFromHash(&sum, XXH32(bytes.data(), bytes.size(), static_cast<std::uint32_t>(kind)));
  return {std::begin(sum.digest), std::end(sum.digest)};
}

template <typename T>
std::string seal(Kind kind, const Token<T>& token) {
  std::string bytes(1, kVersion);
  codec::Writer(bytes).write(token);
  bytes += checksum(kind, bytes);
  return bytes;
}

// The error's message says what is wrong with the token, without naming it.
template <typename T>
Result<Token<T>> unseal(Kind kind, std::string_view bytes) {
  const auto damaged = [] { return Error{ErrorCode::invalid, "is damaged, or did not come from Kindred"}; };
  if (bytes.size() <= kChecksumBytes) return damaged();
  const std::string_view sealed = bytes.substr(0, bytes.size() - kChecksumBytes);
  if (!bytes.ends_with(checksum(kind, sealed))) return damaged();
  if (sealed[0] != kVersion) {
    return Error{ErrorCode::invalid, "has format version " + std::to_string(static_cast<unsigned char>(sealed[0])) +
                                         ", which this release does not know"};
  }
  Result<Token<T>> token = codec::decode<Token<T>>(sealed.substr(1));
  if (!token) return damaged();
  return token;
}

}  // namespace

std::string encode_context(const ObjectKey& key, const VectorClock& clock) {
  return seal(Kind::context, Token<VectorClock>{hash_of(key), clock});
}

Result<VectorClock> decode_context(const ObjectKey& key, std::string_view bytes) {
  if (bytes.empty()) return VectorClock();
  auto token = unseal<VectorClock>(Kind::context, bytes.substr(0, kLargestContext));
  if (!token) {
    return Error{ErrorCode::invalid, "the context (vclock) sent for " + describe(key) + " " + token.error().message +
                                         "; read the key again to get a good one"};
  }
  return token->subject == hash_of(key) ? std::move(token->value) : VectorClock();
}

std::string encode_continuation(const BucketId& bucket, const std::string& index, Continuation place) {
  return to_base64(seal(Kind::continuation, Token<Continuation>{hash_of({bucket, index}), std::move(place)}),
                   Base64::url);
}

Result<Continuation> decode_continuation(const BucketId& bucket, const std::string& index, std::string_view text) {
  auto token = unseal<Continuation>(Kind::continuation, from_base64(text, Base64::url).value_or(""));
  if (token && token->subject == hash_of({bucket, index})) return std::move(token->value);
  return Error{ErrorCode::invalid, "the continuation " + quote(text) + " " +
                                       (token ? "belongs to another bucket or index" : token.error().message) +
                                       "; start the query again without it"};
}

}  // namespace kindred
