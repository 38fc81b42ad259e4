#pragma once

#include <catch2/catch.hpp>
#include <fstream>
#include <sstream>

#include "chat/kinds.h"
#include "chat/roster.h"

namespace kindred::chat {

inline WallTime second(std::int64_t count) { return WallTime(std::chrono::seconds(1'800'000'000 + count)); }

template <typename T>
T must(Result<T> result) {
  if (!result) FAIL(result.error().message);
  return *std::move(result);
}

template <typename T>
ErrorCode code_of(const Result<T>& result) {
  REQUIRE_FALSE(result.ok());
  return result.error().code;
}

inline std::string project_file(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(KINDRED_SOURCE_DIR "/" + path).rdbuf();
  return text.str();
}

// As it is after being written and read again, which folds it.
inline Document stored(const Format& format, const Document& document) {
  return must(decode(format, must(encode(format, document))));
}

inline Document merged(Document one, const Document& other) {
  one.merge(other);
  return one;
}

}  // namespace kindred::chat
