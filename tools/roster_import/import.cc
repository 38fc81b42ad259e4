#include "tools/roster_import/import.h"

#include <fmt/core.h>
#include <iconv.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <sstream>

#include "base/text.h"
#include "base/thread_pool.h"

namespace kindred {
namespace {

constexpr std::size_t kRostersAtOnce = 32;

Result<std::string> to_utf8(std::string bytes, const std::string& encoding) {
  constexpr std::size_t kMostGrowth = 4;
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    return Error{ErrorCode::invalid, "the encoding " + quote(encoding) + " is unknown; `iconv -l` lists them"};
  }
  std::string text(bytes.size() * kMostGrowth, '\0');
  char* from = bytes.data();
  char* to = text.data();
  std::size_t unread = bytes.size();
  std::size_t room = text.size();
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  text.resize(text.size() - room);
  if (unread == 0) return text;
  return Error{ErrorCode::invalid,
               fmt::format("line {} is not {}", std::ranges::count(text, '\n') + 1, quote(encoding))};
}

}  // namespace

Result<std::string> read_as_utf8(const std::string& path, const std::optional<std::string>& encoding) {
  std::ifstream file(path == "-" ? "/dev/stdin" : path, std::ios::binary);
  if (file.peek(); file.fail()) return Error{ErrorCode::io, std::strerror(errno)};
  std::ostringstream bytes;
  bytes << file.rdbuf();
  if (encoding) return to_utf8(std::move(bytes).str(), *encoding);
  return std::move(bytes).str();
}

Status import_rosters(const Rosterusers& file, client::RosterStore& store, RosterTally& tally) {
  std::vector<const decltype(file.rosters)::value_type*> rosters;
  for (const auto& roster : file.rosters) rosters.push_back(&roster);
  const auto import_one = [&](std::size_t number) -> Status {
    const auto& [player, contacts] = *rosters[number];
    const auto added = store.import(player, contacts);
    if (added) {
      tally.imported += *added;
      tally.left_alone += contacts.size() - *added;
      return Ok{};
    }
    const Error& error = added.error();
    if (error.code != ErrorCode::damaged && error.code != ErrorCode::too_large &&
        error.code != ErrorCode::unsupported) {
      return Error{error.code, error.message + "; the import can be run again"};
    }
    fmt::print(stderr, "player {}: {}\n", quote(player), error.message);
    ++tally.failed_players;
    return Ok{};
  };
  if (rosters.empty()) return Ok{};
  // The first goes alone, so that the bucket is set up once and while it is still empty.
  if (Status first = import_one(0); !first) return first;
  return parallel_for(rosters.size() - 1, kRostersAtOnce, [&](std::size_t number) { return import_one(number + 1); });
}

}  // namespace kindred
