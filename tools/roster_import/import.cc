#include "tools/roster_import/import.h"

#include <fmt/core.h>

#include "base/text.h"
#include "base/thread_pool.h"

namespace kindred {
namespace {

constexpr std::size_t kRostersAtOnce = 32;
constexpr std::size_t kContactsInBatch = 10'000;

Status import_roster(const PlayerContacts& roster, client::RosterStore& store, RosterTally& tally) {
  ++tally.players;
  for (const std::string& jid : roster.disputed) {
    fmt::print(stderr, "player {}: the rows for {} disagree; the latest by created_at, or else the first, was taken\n",
               quote(roster.player), quote(jid));
  }
  const Result<std::size_t> changed = store.import(roster.player, roster.contacts);
  if (changed) {
    tally.imported += *changed;
    tally.left_alone += roster.contacts.size() - *changed;
    return Ok{};
  }
  const Error& error = changed.error();
  const bool has_bad_contact = !std::ranges::all_of(
      roster.contacts, [](const chat::Contact& contact) { return chat::check_contact(contact).ok(); });
  if (error.code != ErrorCode::damaged && error.code != ErrorCode::too_large && error.code != ErrorCode::unsupported &&
      !has_bad_contact) {
    return Error{error.code, error.message + "; the import can be run again"};
  }
  fmt::print(stderr, "player {}: {}\n", quote(roster.player), error.message);
  ++tally.failed_players;
  return Ok{};
}

}  // namespace

Status import_rosters(StagedRosters& staged, client::RosterStore& store, RosterTally& tally,
                      const std::function<void(std::size_t contacts)>& on_progress) {
  std::vector<PlayerContacts> batch;
  std::size_t contacts = 0;
  const auto store_batch = [&] {
    Status stored = parallel_for(batch.size(), kRostersAtOnce,
                                 [&](std::size_t number) { return import_roster(batch[number], store, tally); });
    batch.clear();
    on_progress(std::exchange(contacts, 0));
    return stored;
  };
  Status read = staged.for_each_player([&](PlayerContacts roster) {
    contacts += roster.contacts.size();
    batch.push_back(std::move(roster));
    // The first goes alone, so that the bucket is set up once and while it is still empty.
    return tally.players == 0 || contacts >= kContactsInBatch ? store_batch() : Ok{};
  });
  return read ? store_batch() : read;
}

}  // namespace kindred
