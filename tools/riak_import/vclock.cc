#include "tools/riak_import/vclock.h"

#include <libdeflate.h>
#include <xxhash.h>

#include <memory>

#include "proto/erlang_term.h"

namespace kindred::riak_import {
namespace {

constexpr std::size_t kLargestVclock = 256 << 10;

// Riak sends either the term {encode_raw, Entries}, or the term Entries deflated without a header.
Json entries_of(std::string_view encoded) {
  if (const Result<Json> tagged = erlang::read(encoded)) {
    const Json::Array pair = tagged->items();
    return pair.size() == 2 && pair[0] == "encode_raw" ? pair[1] : Json();
  }
  thread_local const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> inflater(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  thread_local std::string term(kLargestVclock, '\0');
  std::size_t size = 0;
  if (libdeflate_deflate_decompress(inflater.get(), encoded.data(), encoded.size(), term.data(), term.size(), &size) !=
      LIBDEFLATE_SUCCESS) {
    return {};
  }
  Result<Json> entries = erlang::read(std::string_view(term).substr(0, size));
  return entries ? *std::move(entries) : Json();
}

std::uint64_t hash_of_term(const Json& term, std::uint64_t seed) {
  if (term.if_array() == nullptr) {
    const std::string bytes = term.if_string() != nullptr ? term.text() : term.dump();
    return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
  }
  for (const Json& item : *term.if_array()) seed = hash_of_term(item, seed);
  return seed;
}

}  // namespace

std::uint64_t fingerprint_of_vclock(std::string_view encoded) {
  const Json entries = entries_of(encoded);
  if (entries.if_array() == nullptr) return XXH3_64bits(encoded.data(), encoded.size());
  std::uint64_t sum = 0;
  for (const Json& entry : *entries.if_array()) sum += hash_of_term(entry, 0);
  return sum;
}

}  // namespace kindred::riak_import
