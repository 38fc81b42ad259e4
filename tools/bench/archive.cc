#include <fmt/core.h>

#include "client/archive_store.h"
#include "tools/bench/chat.h"

namespace kindred {
namespace {

constexpr std::size_t kSmallArchive = 1000;
constexpr std::size_t kOtherParties = 10;
constexpr std::size_t kArchivePage = 50;
constexpr std::size_t kUnfiled = 16;  // Half a batch, as many as wait in a busy archive's head on average.
constexpr Duration kArchiveSpan = std::chrono::days(365);

std::string other_party(std::size_t number) { return fmt::format("sum{}@chat.example", number % kOtherParties); }

// The messages are spread evenly over a year, and the last few are appended one by one.
Status fill_archive(client::ArchiveStore& store, const std::string& player, std::size_t size) {
  const WallTime start = client::wall_clock() - kArchiveSpan;
  for (std::size_t next = 0; next < size;) {
    const std::size_t end = next + kUnfiled >= size ? next + 1 : std::min(next + 500, size - kUnfiled);
    std::vector<chat::ArchivedMessage> batch;
    for (; next < end; ++next) {
      const bool is_middle = next == size / 2 || next + 1 == size / 2;  // Queries start from these two.
      batch.push_back({is_middle ? fmt::format("m{}", next) : "", other_party(next),
                       fmt::format("<message to='{}' type='chat' id='{}'><body>message number {}</body></message>",
                                   other_party(next), next, next),
                       start + kArchiveSpan / size * next});
    }
    const auto appended = store.append_all(player, batch, client::from_now(std::chrono::minutes(2)));
    if (!appended) return appended.error();
  }
  return Ok{};
}

Operation paging(client::ArchiveStore& store, const std::string& name, const std::string& player,
                 const chat::ArchiveQuery& query, std::size_t total) {
  return {name, [&store, player, query, total]() -> Status {
            const auto page = store.page(player, query);
            if (!page) return page.error();
            if (page->total == total && page->messages.size() == query.limit) return Ok{};
            return Error{ErrorCode::invalid, fmt::format("{}'s archive gave {} of {} messages, not {} of {}", player,
                                                         page->messages.size(), page->total, query.limit, total)};
          }};
}

}  // namespace

Result<Timings> time_archives(client::Client& client, const BucketId& bucket, std::size_t messages,
                              std::size_t rounds) {
  client::ArchiveStore store(client, bucket);
  const std::map<std::string, std::size_t> sizes = {{"small", kSmallArchive}, {"large", messages}};
  const auto player_with = [](std::size_t size) { return fmt::format("sum_with_{}", size); };
  for (const auto& [name, size] : sizes) {
    const auto held = store.page(player_with(size), {.limit = 0});
    if (!held) return held.error();
    if (held->total == size) continue;
    fmt::print(stderr, "Archiving {} messages...\n", size);
    if (Status filled = fill_archive(store, player_with(size), size); !filled) return filled.error();
  }

  Timings timings;
  for (const std::string size_name : {"small", "large"}) {
    const std::size_t size = sizes.at(size_name);
    const std::size_t with_one = (size + kOtherParties - 1) / kOtherParties;
    const auto add = [&](const std::string& name, const chat::ArchiveQuery& query, std::size_t total) {
      timings.operations.push_back(paging(store, name + "_" + size_name, player_with(size), query, total));
    };
    add("latest", {.latest = true, .limit = kArchivePage}, size);
    add("filtered", {.with = other_party(0), .latest = true, .limit = kArchivePage}, with_one);
    add("last_two", {.with = other_party(0), .latest = true, .limit = 2}, with_one);
    add("after_id", {.after = fmt::format("m{}", size / 2), .limit = kArchivePage}, size);

    const auto middle = store.page(player_with(size), {.after = fmt::format("m{}", size / 2 - 1), .limit = 1});
    if (!middle) return middle.error();
    add("from_time", {.start = middle->messages.at(0).time, .limit = kArchivePage}, size - size / 2);
  }
  if (Status timed = time_in_turns(timings.operations, rounds); !timed) return timed.error();
  const std::size_t kinds = timings.operations.size() / 2;
  for (std::size_t kind = 0; kind < kinds; ++kind) {
    const Operation& small = timings.operations[kind];
    timings.figures.emplace_back(small.name.substr(0, small.name.rfind('_')) + "_ratio",
                                 slowdown(timings.operations[kinds + kind], small));
  }
  return timings;
}

}  // namespace kindred
