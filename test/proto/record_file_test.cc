#include "proto/record_file.h"

#include <catch2/catch.hpp>
#include <utility>

namespace kindred {
namespace {

std::string file_of_two_records(RecordLayout layout) {
  RecordWriter writer(layout);
  std::string file;
  for (const char* body : {"one", "two"}) {
    writer.begin() += body;
    file += writer.finish();
  }
  return file;
}

// The bodies, and "!" if it found damage.
std::string read_records(RecordLayout layout, std::string_view file) {
  RecordReader reader(layout, file.size(), [&file](std::size_t count) -> Result<std::string> {
    REQUIRE(count <= file.size());
    return std::string(std::exchange(file, file.substr(count)).substr(0, count));
  });
  std::string bodies;
  while (const std::optional<std::string_view> body = *reader.next()) bodies += *body;
  return reader.found_damage() ? bodies + "!" : bodies;
}

TEST_CASE("a record file that is cut short or ends in zeros gives its whole records, and is not damaged") {
  const RecordLayout layout = GENERATE(RecordLayout::journal, RecordLayout::segment);
  const std::string file = file_of_two_records(layout);
  CHECK(read_records(layout, file + std::string(64, '\0')) == "onetwo");
  for (std::size_t size = 0; size < file.size(); ++size) {
    CHECK(read_records(layout, file.substr(0, size)) == (size < file.size() / 2 ? "" : "one"));
  }
}

TEST_CASE("any changed byte of a journal's record is damage") {
  const std::string file = file_of_two_records(RecordLayout::journal);
  for (std::size_t at = file.size() / 2; at < file.size(); ++at) {
    std::string changed = file;
    changed[at] ^= 0x40;
    CHECK(read_records(RecordLayout::journal, changed) == "one!");
  }
}

TEST_CASE("a segment's records are damaged in another order") {
  const std::string file = file_of_two_records(RecordLayout::segment);
  CHECK(read_records(RecordLayout::segment, file.substr(file.size() / 2) + file.substr(0, file.size() / 2)) == "!");
}

}  // namespace
}  // namespace kindred
