#include "proto/riak/frame.h"

#include <catch2/catch.hpp>
#include <vector>

namespace kindred::riak {
namespace {

using namespace std::string_literals;

// The bodies of the frames in `stream`, with "error" for each that is refused, when it comes in pieces of this size.
std::vector<std::string> read_all(std::string_view stream, std::size_t piece) {
  FrameReader reader(10'000);
  std::vector<std::string> bodies;
  while (!stream.empty()) {
    const std::span<char> space = reader.space();
    const std::size_t size = stream.copy(space.data(), std::min(piece, space.size()));
    stream.remove_prefix(size);
    reader.commit(size);
    for (auto frame = reader.next(); !frame || *frame; frame = reader.next()) {
      bodies.emplace_back(frame ? (*frame)->body : "error");
    }
  }
  REQUIRE_FALSE(reader.in_mid_frame());
  return bodies;
}

}  // namespace

TEST_CASE("frames behind an empty or oversized one are read, however the bytes are split") {
  const std::string longest(9999, 'a');
  const std::string stream = "\0\0\0\3\x09hi"s + "\0\0\0\0"s + "\0\0\x27\x10\x09"s + longest + "\0\0\x27\x11\x09"s +
                             longest + "b" + "\0\0\0\1\1"s;
  for (const std::size_t piece : {1, 3, 4096, 100'000}) {
    CHECK(read_all(stream, piece) == std::vector<std::string>{"hi", "error", longest, "error", ""});
  }
}

TEST_CASE("a claimed length allocates nothing") {
  FrameReader reader(UINT32_MAX);
  reader.commit("\xff\xff\xff\xff\x09"s.copy(reader.space().data(), 5));
  CHECK_FALSE(reader.next()->has_value());
  CHECK(reader.in_mid_frame());
  CHECK(reader.space().size() < 10'000);
}

}  // namespace kindred::riak
