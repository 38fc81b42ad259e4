#include "chat/store/stored_archive.h"

#include <algorithm>

#include "chat/mailbox.h"

namespace kindred::chat {
namespace {

Status first_failure(const std::vector<Status>& outcomes) {
  const auto failed = std::ranges::find(outcomes, false, &Status::ok);
  return failed == outcomes.end() ? Status(Ok{}) : *failed;
}

}  // namespace

Async<ArchiveHead> StoredArchive::read_head(Quorum quorum, Instant deadline) {
  Fetched fetched = co_await cluster().get(read_of(keys_.head(), quorum), deadline);
  Document head = co_await heads_.finish_load(keys_.head(), std::move(fetched), deadline);
  co_return ArchiveHead(std::move(head));
}

Async<Ok> StoredArchive::change_head(const std::function<void(ArchiveHead& head, WallTime now)>& change,
                                     Instant deadline) {
  const Documents::Change on_document = [&change](Document& document, WallTime now) {
    ArchiveHead head(std::move(document));
    change(head, now);
    document = std::move(head).document();
    return ready<Ok>(Ok{});
  };
  co_return co_await heads_.update(keys_.head(), IfUnread::fail, on_document, deadline);
}

Async<std::vector<StoredArchive::Read>> StoredArchive::read_all(const std::vector<std::string>& keys, Quorum quorum,
                                                                Instant deadline) {
  std::vector<Get> requests;
  requests.reserve(keys.size());
  for (const std::string& key : keys) requests.push_back(read_of(key, quorum));
  std::vector<Result<Fetched>> answers = co_await cluster().get_all(std::move(requests), deadline);
  std::vector<Read> reads;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    Result<Read> read = parsed(keys[i], std::move(answers[i]));
    if (!read) co_return read.error();
    reads.push_back(*std::move(read));
  }
  co_return std::move(reads);
}

Range StoredArchive::range_of(const std::string& prefix, std::string_view first, std::string_view last,
                              std::size_t limit) const {
  return {.bucket = heads_.bucket(),
          .first = prefix + std::string(first),
          .last = prefix + std::string(last),
          .limit = static_cast<std::uint32_t>(limit),
          .keep_siblings = true};
}

Result<Document> StoredArchive::document_in(const RangeRow& row) const {
  const StoreOptions& options = heads_.options();
  auto read = read_siblings(kArchiveFormat, {heads_.bucket(), row.key}, row.object, options.limits, options.on_damage);
  if (!read) return read.error();
  return read->documents.empty() ? Document() : std::move(read->documents.front());
}

Result<Store> StoredArchive::write_of(std::string key, const Document& document, std::string context) const {
  auto write = store_of(kArchiveFormat, {heads_.bucket(), std::move(key)}, document, std::move(context),
                        heads_.options().limits);
  if (write) write->majority = true;
  return write;
}

Remove StoredArchive::removal_of(std::string key, std::string context) const {
  return {.key = {heads_.bucket(), std::move(key)}, .context = std::move(context), .keep_siblings = true};
}

Async<Ok> StoredArchive::write_all(std::vector<Store> writes, Instant deadline) {
  const std::vector<Status> outcomes = co_await cluster().put_all(std::move(writes), deadline);
  co_return first_failure(outcomes);
}

Async<Ok> StoredArchive::remove_all(std::vector<Remove> removals, Instant deadline) {
  const std::vector<Status> outcomes = co_await cluster().remove_all(std::move(removals), deadline);
  co_return first_failure(outcomes);
}

Async<Ok> StoredArchive::with_nodes(CountTrees& trees, const std::function<void()>& work, Quorum quorum,
                                    Instant deadline, std::map<std::string, std::string>* contexts) {
  while (true) {
    work();
    const std::set<std::string> lacking = trees.take_lacking();
    if (lacking.empty()) co_return Ok{};
    const std::vector<std::string> keys(lacking.begin(), lacking.end());
    std::vector<Read> nodes = co_await read_all(keys, quorum, deadline);
    for (std::size_t i = 0; i < keys.size(); ++i) {
      trees.provide(keys[i], std::move(nodes[i].document));
      if (contexts != nullptr) (*contexts)[keys[i]] = std::move(nodes[i].context);
    }
  }
}

Async<StoredArchive::Verdicts> StoredArchive::judge_ids(std::span<const ArchiveEntry> entries, bool claim,
                                                        Instant deadline) {
  Verdicts verdicts;
  for (const ArchiveEntry& entry : entries) {
    if (!entry.claimed) verdicts.try_emplace(entry.id, Verdict{IdClaim::of(entry), false, !entry.has_random_id});
  }
  std::vector<Status> outcomes(verdicts.size(), Error{ErrorCode::unavailable});
  if (claim && !verdicts.empty()) {
    std::vector<Store> writes;
    for (const auto& [id, verdict] : verdicts) {
      Result<Store> write = write_of(keys_.claim(id), verdict.claim.document());
      if (!write) co_return write.error();
      write->if_absent = verdict.may_be_contested;
      write->repeatable = false;  // So that a node which is cut off is not asked again and again.
      writes.push_back(*std::move(write));
    }
    outcomes = co_await cluster().put_all(std::move(writes), cluster().halfway_to(deadline));
  }

  struct Doubt {
    Verdict* verdict;
    bool is_taken;
  };
  std::vector<Doubt> doubts;
  std::vector<Get> reads;
  auto outcome = outcomes.begin();
  for (auto& [id, verdict] : verdicts) {
    const Status& claimed = *outcome++;
    verdict.settled = claimed.ok();
    if (claimed) continue;
    const bool is_taken = claimed.error().code == ErrorCode::precondition_failed;
    if (!is_taken && !is_transient(claimed.error())) co_return claimed.error();
    doubts.push_back({&verdict, is_taken});
    reads.push_back(read_of(keys_.claim(id), is_taken ? Quorum::majority : Quorum::usual));
  }
  if (reads.empty()) co_return std::move(verdicts);

  std::vector<Result<Fetched>> answers = co_await cluster().get_all(reads, cluster().halfway_to(deadline));
  for (std::size_t i = 0; i < reads.size(); ++i) {
    const Result<Read> read = parsed(reads[i].key.name, std::move(answers[i]));
    if (!read && !is_transient(read.error())) co_return read.error();
    if (auto held = read ? IdClaim::in(read->document) : std::nullopt) {
      *doubts[i].verdict = {*std::move(held), doubts[i].is_taken};
    }
  }
  co_return std::move(verdicts);
}

Async<std::vector<ArchiveEntry>> StoredArchive::without_repeats(std::vector<ArchiveEntry> entries,
                                                                std::string_view floor, bool claim, Instant deadline) {
  for (bool renamed = true; std::exchange(renamed, false);) {
    const Verdicts verdicts = co_await judge_ids(entries, claim, deadline);
    for (ArchiveEntry& entry : entries) {
      if (entry.claimed) continue;
      const Verdict& verdict = verdicts.at(entry.id);
      const std::string fingerprint = IdClaim::of(entry).fingerprint;
      if (verdict.claim.fingerprint == fingerprint) {
        entry.position = verdict.claim.position;
        entry.claimed = verdict.settled;
      } else {
        entry.id += kFingerprintMark + fingerprint;
        renamed = true;
      }
    }
  }
  std::ranges::sort(entries, {}, &ArchiveEntry::position);
  const auto same_place = [](const auto& one, const auto& other) { return one.position == other.position; };
  entries.erase(std::unique(entries.begin(), entries.end(), same_place), entries.end());
  std::erase_if(entries, [floor](const ArchiveEntry& entry) { return entry.position < floor; });
  co_return std::move(entries);
}

Get StoredArchive::read_of(const std::string& key, Quorum quorum) const {
  return quorum == Quorum::majority ? heads_.certain_read_of(key) : heads_.read_of(key);
}

Result<StoredArchive::Read> StoredArchive::parsed(const std::string& key, Result<Fetched> fetched) const {
  const ObjectKey object{heads_.bucket(), key};
  fetched = from_an_owner(object, std::move(fetched));
  if (!fetched) return fetched.error();
  auto read = read_siblings(kArchiveFormat, object, *fetched, heads_.options().limits, heads_.options().on_damage);
  if (!read) return read.error();
  if (read->documents.empty()) return read->damage ? Result<Read>(*read->damage) : Read{{}, fetched->context};
  return Read{std::move(read->documents.front()), read->damage ? "" : fetched->context};
}

}  // namespace kindred::chat
