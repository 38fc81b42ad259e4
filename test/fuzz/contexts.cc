// The tokens that clients hand back: contexts and continuations.
#include <xxhash.h>

#include "proto/base64.h"
#include "proto/context.h"
#include "test/fuzz/target.h"

namespace kindred::fuzz {
namespace {

constexpr std::uint32_t kContextSeed = 1;
constexpr std::uint32_t kContinuationSeed = 2;

// The fuzzer would never guess a checksum, but a client can work one out.
std::string with_checksum(std::string_view bytes, std::uint32_t seed) {
  XXH32_canonical_t sum;
  XXH32_canonicalFromHash(&sum, XXH32(bytes.data(), bytes.size(), seed));
  return std::string(bytes).append(std::begin(sum.digest), std::end(sum.digest));
}

std::string without_checksum(const std::string& token, std::uint32_t seed) {
  std::string bytes = token.substr(0, token.size() - sizeof(XXH32_canonical_t));
  require(with_checksum(bytes, seed) == token, "this target seals tokens as a node does");
  return bytes;
}

void test_context(std::string_view token) {
  const Result<VectorClock> clock = decode_context(sample_key(), token);
  if (!clock) return;
  require(clock->well_formed(), "a context's clock is well formed");
  require(*decode_context(sample_key(), encode_context(sample_key(), *clock)) == *clock, "a context keeps its clock");
  Object object = sample_object();
  object.put(*clock, {});
  require(object.well_formed() && object.clock.well_formed(), "a write leaves an object well formed");
}

void test_continuation(std::string_view text) {
  const BucketId bucket = sample_key().bucket;
  const Result<Continuation> place = decode_continuation(bucket, "age_int", text);
  if (!place) return;
  const Result<Continuation> again =
      decode_continuation(bucket, "age_int", encode_continuation(bucket, "age_int", *place));
  require(again && again->term == place->term && again->key == place->key, "a continuation keeps its place");
}

void test_contexts(std::string_view input) {
  test_context(input);
  test_context(with_checksum(input, kContextSeed));
  test_continuation(input);
  test_continuation(to_base64(with_checksum(input, kContinuationSeed), Base64::url));
}

Seeds context_seeds() {
  const std::string context = encode_context(sample_key(), sample_object().clock);
  const std::string continuation = encode_continuation(sample_key().bucket, "age_int", {"31", "ann"});
  return {context, without_checksum(context, kContextSeed), continuation,
          without_checksum(*from_base64(continuation, Base64::url), kContinuationSeed)};
}

}  // namespace

const Target kContexts{"contexts", context_seeds, test_contexts};

}  // namespace kindred::fuzz
