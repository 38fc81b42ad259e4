#include <random>

#include "base/json_text.h"
#include "chat/gzip.h"
#include "client/roster_store.h"
#include "tools/bench/chat.h"

namespace kindred {
namespace {

using chat::Roster;

constexpr std::size_t kFriends = 300;
constexpr std::size_t kSiblings = 3;

// Made as a player makes one: friends with random eight-digit ids and random nicks, at random times over some years.
// Every tenth is later moved to a group, and every thirtieth gets a note.
Roster typical_roster(WallTime today) {
  std::mt19937_64 random(1);
  const std::vector<std::string> syllables = {"ka", "zed", "mi", "ron", "lux", "ta",  "vi", "jin",
                                              "or", "el",  "xi", "ash", "no",  "bar", "qu", "yu"};
  const auto words = [&](std::size_t count) {
    std::string text;
    while (count-- > 0) text += syllables[random() % syllables.size()];
    return text;
  };
  const auto within = [&](Duration span) { return Duration(random() % span.count()); };
  Roster roster;
  WallTime now = today - std::chrono::years(4);
  for (std::size_t i = 0; i < kFriends; ++i) {
    const std::string jid = "sum" + std::to_string(10'000'000 + random() % 90'000'000) + "@chat.example";
    now += within(std::chrono::days(7));
    std::ignore = roster.add(jid, {.nick = words(3 + random() % 2)}, now);
    std::ignore = roster.befriend(jid, now += within(std::chrono::hours(1)));
    if (i % 10 == 0)
      std::ignore =
          roster.edit(jid, {.group = "Team " + std::to_string(random() % 4)}, now += within(std::chrono::days(1)));
    if (i % 30 == 0) std::ignore = roster.edit(jid, {.note = words(8)}, now += within(std::chrono::days(1)));
  }
  return roster;
}

// Replaces what the key holds with this many siblings, each a different edit of the roster. Gives their bytes.
Result<std::vector<std::string>> store_siblings(client::Client& client, const ObjectKey& key, std::size_t count) {
  const auto present = client.get({.key = key, .keep_siblings = true});
  if (!present) return present.error();
  std::vector<std::string> values;
  const Roster ancestor = typical_roster(client::wall_clock());
  for (std::size_t i = 0; i < count; ++i) {
    Roster roster = ancestor;
    std::ignore = roster.edit(roster.contacts()[i].jid, {.note = "edited"}, client::wall_clock());
    auto request = chat::store_of(chat::kRosterFormat, key, roster.document(), present->context, {});
    if (!request) return request.error();
    values.push_back(request->content.value);
    if (Status stored = client.put(*std::move(request)); !stored) return stored.error();
  }
  return values;
}

Status check_friends(std::size_t count) {
  if (count == kFriends) return Ok{};
  return Error{ErrorCode::damaged, "the roster came back with " + std::to_string(count) + " contacts"};
}

// The baseline: only the gunzip and JSON parsing with which decoding starts.
Status unzip_and_parse(const std::vector<std::string>& values) {
  const chat::DocumentLimits limits;
  for (const std::string& value : values) {
    auto json = chat::gunzip(value, limits.max_bytes);
    if (!json) return json.error();
    if (const auto parsed = ParsedJson::parse(*std::move(json), limits.max_depth); !parsed) return parsed.error();
  }
  return Ok{};
}

Status decode_and_merge(const std::vector<std::string>& values) {
  const auto merged =
      chat::merge_siblings(chat::kRosterFormat, std::vector<std::string_view>(values.begin(), values.end()));
  return merged ? check_friends(merged->entries.size()) : merged.error();
}

}  // namespace

Result<Timings> time_rosters(client::Client& client, const BucketId& bucket, std::size_t rounds) {
  client::RosterStore store(client, bucket, {}, {.write_back = false});
  if (Status prepared = store.add("first", "sum1@chat.example"); !prepared) return prepared.error();  // Sets n_val.
  const auto one = store_siblings(client, {bucket, "one"}, 1);
  if (!one) return one.error();
  const auto three = store_siblings(client, {bucket, "three"}, kSiblings);
  if (!three) return three.error();

  const auto load = [&](const std::string& player) -> Status {
    const auto roster = store.load(player);
    return roster ? check_friends(roster->contacts().size()) : roster.error();
  };
  std::vector<Operation> operations = {{"load", [&] { return load("one"); }},
                                       {"load_three_siblings", [&] { return load("three"); }},
                                       {"decode_and_merge", [&] { return decode_and_merge(*three); }},
                                       {"unzip_and_parse", [&] { return unzip_and_parse(*three); }},
                                       {"decode_one", [&] { return decode_and_merge(*one); }},
                                       {"unzip_and_parse_one", [&] { return unzip_and_parse(*one); }}};
  if (Status timed = time_in_turns(operations, rounds); !timed) return timed.error();
  return Timings{operations,
                 {{"decode_ratio", slowdown(operations[2], operations[3])},
                  {"decode_ratio_one", slowdown(operations[4], operations[5])},
                  {"stored_bytes", one->front().size()}}};
}

}  // namespace kindred
