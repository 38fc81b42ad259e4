#include "node/db/log_replay.h"

#include <algorithm>
#include <deque>

#include "base/size.h"
#include "node/runtime/files.h"

namespace kindred {
namespace {

bool holds_commits(const LogFile& file) { return file.name().kind == LogFile::Kind::commits; }

std::optional<CommitBody> as_commit(const LogRecord& record) {
  return record.kind == RecordKind::entry ? std::nullopt : CommitBody::parse(record.body);
}

// What the last commit in the log says had been fsynced.
std::uint64_t last_said_synced(const LogFiles& files) {
  std::optional<std::uint64_t> synced;
  for (auto entry = files.rbegin(); entry != files.rend() && !synced; ++entry) {
    const std::shared_ptr<LogFile>& file = entry->second;
    if (!holds_commits(*file)) continue;
    RecordScanner scanner(*file, 0, file->size_when_opened());
    while (const std::optional<LogRecord> record = scanner.next()) {
      if (const std::optional<CommitBody> commit = as_commit(*record)) synced = commit->heading.synced;
    }
  }
  return synced.value_or(0);
}

class Replay {
 public:
  using Apply = std::function<void(const CommitHeading&, std::string_view)>;

  Replay(const LogFiles& files, LogPosition from, std::uint64_t checkpoint, const Apply& apply)
      : files_(files), apply_(apply), synced_(std::max(checkpoint, from.commit)), ends_{from}, last_record_(from) {}

  // False once the log has ended.
  bool read(const LogFile& file, std::uint64_t offset) {
    RecordScanner scanner(file, offset, file.size_when_opened());
    while (const std::optional<LogRecord> record = scanner.next()) {
      flawed_ |= record->place.offset != offset;
      offset = record->place.offset + record->place.size;
      const std::optional<CommitBody> commit = as_commit(*record);
      if (commit && !take(*commit, record->kind, {commit->heading.number, file.number(), offset})) return false;
      last_record_ = {0, file.number(), offset};
    }
    return true;
  }

  Replayed finish() {
    result_.end = ends_.back();
    result_.synced = ends_.front();
    result_.lacks_end = result_.end.commit < synced_;
    // The entries of those commits may still be sound.
    if (result_.lacks_end) result_.synced = result_.end = {synced_, last_record_.file, last_record_.offset};
    return result_;
  }

 private:
  bool take(const CommitBody& commit, RecordKind kind, LogPosition end) {
    const std::uint64_t last = ends_.back().commit;
    if (end.commit <= last) {
      ends_.back() = {last, end.file, end.offset};
      return true;
    }
    const bool whole = end.commit == last + 1 && kind == RecordKind::rows;
    const bool is_sound = !flawed_ && kind == RecordKind::rows && (whole || commit.heading.synced + 1 == end.commit);
    if (!is_sound && !was_synced(end.commit)) return false;
    flawed_ = false;
    result_.lacks_rows |= !whole;
    result_.has_gap = (result_.has_gap || end.commit != last + 1) && !commit.heading.restates;
    result_.restated |= commit.heading.restates;
    apply_(commit.heading, commit.changes);

    synced_ = std::max(synced_, commit.heading.synced);
    ends_.push_back(end);
    while (ends_.size() > 1 && ends_[1].commit <= synced_) ends_.pop_front();
    return true;
  }

  bool was_synced(std::uint64_t commit) {
    if (commit > synced_ && !std::exchange(looked_ahead_, true)) synced_ = std::max(synced_, last_said_synced(files_));
    return commit <= synced_;
  }

  const LogFiles& files_;
  const Apply& apply_;
  std::uint64_t synced_;
  bool looked_ahead_ = false;
  std::deque<LogPosition> ends_;  // Of the last commit that is known to be fsynced, and of each since.
  LogPosition last_record_;
  bool flawed_ = false;  // Bytes have been stepped over since the last commit.
  Replayed result_;
};

// After a failed fsync, Linux shows bytes that it will never write. Writing them again makes them count.
Status write_again(File& file, std::uint64_t offset, std::uint64_t end) {
  for (std::string bytes; offset < end; offset += bytes.size()) {
    bytes.resize(std::min(kMiB, end - offset));
    const Result<std::size_t> count = file.read(offset, bytes);
    if (!count) continue;  // A bad sector, which is found again by whoever needs it.
    if (Status written = file.write(offset, {bytes.data(), *count}); !written) return written;
  }
  return Ok{};
}

}  // namespace

Replayed replay_log(const LogFiles& files, LogPosition from, std::uint64_t checkpoint, const Replay::Apply& apply) {
  Replay replay(files, from, checkpoint, apply);
  for (const auto& [number, file] : files) {
    if (number < from.file || !holds_commits(*file)) continue;
    if (!replay.read(*file, number == from.file ? from.offset : 0)) break;
  }
  return replay.finish();
}

Result<std::vector<LogFile::Name>> trim_log(LogFiles& files, const Replayed& replayed) {
  std::vector<LogFile::Name> unused;
  for (const auto& [number, file] : files) {
    if (number < replayed.synced.file || !holds_commits(*file)) continue;
    if (number > replayed.end.file) {
      unused.push_back(file->name());
      continue;
    }
    const std::uint64_t end = number == replayed.end.file ? replayed.end.offset : file->size_when_opened();
    Status status = write_again(file->file(), number == replayed.synced.file ? replayed.synced.offset : 0, end);
    if (status) status = file->file().resize(end);
    if (status) status = file->file().sync();
    if (!status) return status.error();
  }
  for (const LogFile::Name& name : unused) files.erase(name.number);
  return unused;
}

}  // namespace kindred
