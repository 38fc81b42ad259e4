#include "node/db/journal.h"

#include <fmt/core.h>
#include <leveldb/env.h>

#include <algorithm>
#include <sstream>

#include "node/db/cursor.h"
#include "proto/codec.h"

namespace kindred {
namespace {

constexpr std::string_view kJournalSuffix = ".journal";
constexpr const char* kCheckpointFile = "/CHECKPOINT";

// The first record of each file.
struct JournalHeading {
  std::uint32_t format = 1;
  std::uint64_t bytes_before = 0;  // The length of the file before it, which was fsynced first.
  bool follows_loss = false;
};

Result<RecordReader> open_records(leveldb::Env& files, const std::string& path) {
  std::uint64_t size = 0;
  leveldb::SequentialFile* opened = nullptr;
  leveldb::Status status = files.GetFileSize(path, &size);
  if (status.ok()) status = files.NewSequentialFile(path, &opened);
  if (!status.ok()) return to_error(status);
  const std::shared_ptr<leveldb::SequentialFile> file(opened);
  return RecordReader(RecordLayout::journal, size, [file](std::size_t count) -> Result<std::string> {
    std::string bytes(count, '\0');
    for (std::size_t filled = 0; filled < count;) {
      leveldb::Slice part;
      const leveldb::Status read = file->Read(count - filled, &part, bytes.data() + filled);
      if (!read.ok()) return to_error(read);
      if (part.empty()) return bytes.substr(0, filled);
      filled += part.size();
    }
    return bytes;
  });
}

bool read_changes(std::string_view record, RowTable& rows) {
  for (codec::Reader reader(record); !reader.at_end();) {
    std::string_view row;
    RowChange change;
    if (!reader.read(row) || !reader.read(change)) return false;
    rows.set(row, std::move(change));
  }
  return true;
}

}  // namespace

Journal::Journal(leveldb::Env& files, std::string folder) : files_(files), folder_(std::move(folder)) {}
Journal::~Journal() = default;

Result<std::unique_ptr<Journal>> Journal::open(leveldb::Env& files, std::string folder, std::uint64_t first,
                                               RowTable& rows) {
  std::unique_ptr<Journal> journal(new Journal(files, std::move(folder)));
  journal->remove_files_before(first);
  for (const std::uint64_t number : journal->numbers()) {
    if (number < first) continue;
    const bool follows = number == std::max(first, journal->end_.file + 1);
    const Status status = follows ? journal->replay(number, rows) : Error{ErrorCode::damaged, "the one before is lost"};
    if (!status) return Error{status.error().code, journal->path_of(number) + ": " + status.error().message};
  }

  // A power cut can garble only what was not yet fsynced. Other harm there looks the same, so it counts as a loss.
  const JournalPosition end = journal->end_;
  const bool ends_early = end < journal->read_checkpoint();
  if (ends_early && journal->ended_badly_) {
    return Error{ErrorCode::damaged,
                 fmt::format("{}: bad record after byte {}", journal->path_of(end.file), end.bytes)};
  }
  const bool lost = ends_early || journal->ended_badly_ || (end.file == 0 && first > 1);
  if (lost) rows.set(kLossRow, "");

  Status status = end.file == 0 ? Status(Ok{}) : journal->sync(end);
  if (status) status = journal->start_file(std::max(first, end.file + 1), lost);
  if (!status) return status.error();
  return journal;
}

// A file with no heading was being started when the process ended, and its number is used again.
Status Journal::replay(std::uint64_t number, RowTable& rows) {
  Result<RecordReader> reader = open_records(files_, path_of(number));
  if (!reader) return reader.error();
  Result<std::optional<std::string_view>> record = reader->next();
  if (!record) return record.error();
  ended_badly_ = reader->found_damage();
  if (!*record) return Ok{};
  const Result<JournalHeading> heading = codec::decode<JournalHeading>(**record);
  if (!heading) return heading.error();
  if (heading->format > JournalHeading{}.format) {
    return Error{ErrorCode::unsupported, fmt::format("it has format {}, from a newer Kindred", heading->format)};
  }
  // LevelDB may hold some of what that file has lost, and so half of a commit.
  if (end_.file != 0 && heading->bytes_before != end_.bytes) {
    return Error{ErrorCode::damaged, "the one before is damaged or was cut short"};
  }
  if (heading->follows_loss) rows.set(kLossRow, "");
  while ((record = reader->next()) && *record) {
    if (!read_changes(**record, rows)) {
      return Error{ErrorCode::damaged, fmt::format("bad record at byte {}", reader->totals().bytes)};
    }
  }
  if (!record) return record.error();
  end_ = {number, reader->totals().bytes};
  ended_badly_ = reader->found_damage();
  return Ok{};
}

Status Journal::start_file(std::uint64_t number, bool follows_loss) {
  leveldb::WritableFile* file = nullptr;
  if (const leveldb::Status status = files_.NewWritableFile(path_of(number), &file); !status.ok()) {
    return to_error(status);
  }
  file_.reset(file);
  records_ = RecordWriter(RecordLayout::journal);
  codec::Writer(records_.begin()).write(JournalHeading{.bytes_before = end_.bytes, .follows_loss = follows_loss});
  end_ = {number, 0};
  return write_record(true);
}

Status Journal::roll() {
  if (const leveldb::Status status = file_->Sync(); !status.ok()) return to_error(status);
  return start_file(end_.file + 1, false);
}

Status Journal::append(const RowChanges& changes, bool fsync) {
  codec::Writer writer(records_.begin());
  for (const auto& [row, change] : changes) {
    writer.write(row);
    writer.write(change);
  }
  return write_record(fsync);
}

Status Journal::write_record(bool fsync) {
  const std::string_view record = records_.finish();
  leveldb::Status status = file_->Append({record.data(), record.size()});
  if (status.ok()) status = fsync ? file_->Sync() : file_->Flush();
  end_.bytes = records_.totals().bytes;
  records_.release();
  return status.ok() ? Status(Ok{}) : Status(to_error(status));
}

// An fsync covers the whole file, so one through a second handle holds up no append.
Status Journal::sync(JournalPosition through) const {
  leveldb::WritableFile* opened = nullptr;
  leveldb::Status status = files_.NewAppendableFile(path_of(through.file), &opened);
  const std::unique_ptr<leveldb::WritableFile> file(opened);
  if (status.ok()) status = file->Sync();
  return status.ok() ? Status(Ok{}) : Status(to_error(status));
}

void Journal::checkpoint(JournalPosition synced) const {
  leveldb::WriteStringToFile(&files_, fmt::format("{} {}\n", synced.file, synced.bytes), folder_ + kCheckpointFile);
}

// A crash may leave it absent or empty.
JournalPosition Journal::read_checkpoint() const {
  std::string text;
  leveldb::ReadFileToString(&files_, folder_ + kCheckpointFile, &text);
  JournalPosition noted;
  std::istringstream(text) >> noted.file >> noted.bytes;
  return noted;
}

bool Journal::has_checkpoint(leveldb::Env& files, const std::string& folder) {
  return files.FileExists(folder + kCheckpointFile);
}

void Journal::remove_files_before(std::uint64_t number) const {
  for (const std::uint64_t older : numbers()) {
    if (older < number) files_.RemoveFile(path_of(older));
  }
}

std::string Journal::path_of(std::uint64_t number) const {
  return fmt::format("{}/{:06}{}", folder_, number, kJournalSuffix);
}

std::vector<std::uint64_t> Journal::numbers() const {
  std::vector<std::string> names;
  files_.GetChildren(folder_, &names);
  std::vector<std::uint64_t> found;
  for (const std::string& name : names) {
    if (name.ends_with(kJournalSuffix)) found.push_back(std::strtoull(name.c_str(), nullptr, 10));
  }
  std::ranges::sort(found);
  return found;
}

}  // namespace kindred
