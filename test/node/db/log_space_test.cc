#include "node/db/log_space.h"

#include <catch2/catch.hpp>

namespace kindred {
namespace {

using FileNumbers = std::vector<std::uint64_t>;

bool any_file(std::uint64_t /*file*/) { return true; }

TEST_CASE("the emptiest file is cleaned, and only when there is too much garbage") {
  LogSpace space;
  space.change(1) = {.length = 100, .live = 60, .since = 1};
  space.change(2) = {.length = 100, .live = 30, .since = 2};
  CHECK(space.file_to_clean(any_file, 109) == 2);
  CHECK(space.file_to_clean([](std::uint64_t file) { return file < 2; }, 109) == 1);
  CHECK_FALSE(space.file_to_clean(any_file, 110));
}

TEST_CASE("a file of markers stays until every older file has gone from the disk") {
  LogSpace space;
  space.change(1) = {.length = 100, .since = 1};
  space.change(2) = {.length = 100, .since = 2};
  space.add_marker({2, 0, 50}, 2);
  CHECK(space.empty_files(any_file) == FileNumbers{1});
  space.begin_removal(1);
  CHECK(space.empty_files(any_file).empty());
  space.finish_removal(1);
  CHECK(space.empty_files(any_file) == FileNumbers{2});
}

TEST_CASE("a full old file is cleaned once it keeps many markers alive") {
  LogSpace space;
  space.change(1) = {.length = 1000, .live = 1000, .since = 1};
  space.change(2) = {.length = 100, .since = 2};
  space.add_marker({2, 0, 100}, 2);
  CHECK_FALSE(space.file_to_clean(any_file, 0));
  space.change(3) = {.length = 100, .since = 3};
  space.add_marker({3, 0, 100}, 3);
  CHECK(space.file_to_clean(any_file, 0) == 1);
}

}  // namespace
}  // namespace kindred
