#include "test/fuzz/target.h"

#include <fmt/core.h>

#include <cstdlib>

#include "chat/gzip.h"

namespace kindred::fuzz {

void require(bool holds, std::string_view property) {
  if (holds) return;
  fmt::print(stderr, "This does not hold: {}\n", property);
  std::abort();
}

std::size_t take_choice(std::string_view& input, std::size_t count) {
  if (input.empty()) return 0;
  const auto first = static_cast<unsigned char>(input.front());
  input.remove_prefix(1);
  return first % count;
}

std::string with_choice(std::size_t choice, std::string_view rest) {
  return std::string(1, static_cast<char>(choice)).append(rest);
}

ObjectKey sample_key() { return {{"chat", "rosters"}, "sum\xff"}; }

Object sample_object() {
  const WallTime now{std::chrono::seconds(1'700'000'000)};
  const Content described{.value = R"({"a":[1,2.5,"é"]})",
                          .content_type = "application/json",
                          .charset = "utf-8",
                          .links = {{"people", "ann lee", "friend"}},
                          .metadata = {{"X-Riak-Meta-Colour", "red"}},
                          .indexes = {{"age_int", "-31"}, {"name_bin", "ann"}}};
  const Content zipped{.value = chat::gzip("[true]"), .content_encoding = "gzip"};
  Object object;
  object.put({}, {{.dot = {ActorId{7}, 1}, .written = now, .content = described},
                  {.dot = {ActorId{7}, 300}, .written = now, .expires = now + std::chrono::hours(1), .content = zipped},
                  {.dot = {ActorId{UINT64_MAX}, 2}, .written = now, .kind = Sibling::Kind::tombstone}});
  return object;
}

}  // namespace kindred::fuzz
