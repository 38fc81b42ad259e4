#include "node/db/value_log.h"

#include <algorithm>
#include <utility>

#include "base/size.h"
#include "node/runtime/files.h"

namespace kindred {

ValueLog::ValueLog(LogFolder folder, LogFiles files, std::unique_ptr<LogFile> checkpoint, LogSpace space,
                   LogPosition end)
    : folder_(std::move(folder)),
      files_(std::make_shared<LogFiles>(std::move(files))),
      checkpoint_(std::move(checkpoint)),
      space_(std::move(space)),
      last_number_(std::max(files_->rbegin()->first, space_.files().empty() ? 0 : space_.files().rbegin()->first)),
      open_{files_->at(end.file), end.offset},
      last_commit_(end.commit) {}

void ValueLog::add_file(std::shared_ptr<LogFile> file) {
  auto files = std::make_shared<LogFiles>(*files_);
  (*files)[file->number()] = std::move(file);
  files_ = std::move(files);
}

std::shared_ptr<LogFile> ValueLog::take_file(std::uint64_t number) {
  auto files = std::make_shared<LogFiles>(*files_);
  const LogFiles::node_type taken = files->extract(number);
  files_ = std::move(files);
  return taken ? taken.mapped() : nullptr;
}

void ValueLog::set_next(std::shared_ptr<LogFile> file, std::uint64_t size) {
  next_ = std::move(file);
  next_size_ = size;
}

void ValueLog::roll_if_full() {
  if (!next_ || !open_.bytes.empty() || open_.offset < full_at_) return;
  open_.file = std::exchange(next_, nullptr);
  open_.offset = 0;
  add_file(open_.file);
  full_at_ = head_size_ = next_size_;
  must_restate_ = true;
}

LogPlace ValueLog::next_place() {
  roll_if_full();
  return {open_.file->number(), open_.offset + open_.bytes.size()};
}

LogPlace ValueLog::append(std::string_view first, std::string_view second) {
  roll_if_full();
  const std::size_t start = LogFile::begin_record(open_.bytes, RecordKind::entry);
  // Room for the commit's rows, so that a large value is not copied again for their sake.
  if (second.size() > open_.bytes.capacity()) open_.bytes.reserve(open_.bytes.size() + second.size() + 64 * kKiB);
  open_.bytes.append(first).append(second);
  return open_.file->finish_record(open_.bytes, start, open_.offset);
}

std::optional<std::string_view> ValueLog::find_unwritten(LogPlace place) const {
  for (const Write* write : {&open_, &writing_}) {
    if (!write->file || write->file->number() != place.file || place.offset < write->offset) continue;
    return LogFile::body_of(std::string_view(write->bytes).substr(place.offset - write->offset, place.size));
  }
  return std::nullopt;
}

void ValueLog::note_length() {
  const LogPlace end = next_place();
  FileUse& use = space_.change(end.file);
  use.length = end.offset;
  use.since = end.file;
}

void ValueLog::add_commit_record(RecordKind kind, const CommitHeading& heading, const RowChanges& changes,
                                 const ResidentRows& resident, Classify classify) {
  changes_.clear();
  codec::Writer writer(changes_);
  for (auto row = resident.begin(); heading.restates && row != resident.end(); ++row) {
    writer.write(row->first);
    writer.write(std::optional<std::string_view>(row->second));
  }
  for (const auto& [row, change] : changes) {
    if (kind == RecordKind::resident && class_of(row, classify) != RowClass::resident) continue;
    writer.write(row);
    writer.write(change);
  }
  const std::size_t start = LogFile::begin_record(open_.bytes, kind);
  append_commit_body(open_.bytes, heading, changes_);
  open_.file->finish_record(open_.bytes, start, open_.offset);
}

const ValueLog::Write& ValueLog::start_write(const RowChanges& changes, const ResidentRows& resident, Classify classify,
                                             std::uint64_t synced) {
  constexpr std::uint64_t kPage = 4096;
  const CommitHeading heading{++last_commit_, synced, std::exchange(must_restate_, false)};
  const std::size_t entries = open_.bytes.size();
  add_commit_record(RecordKind::rows, heading, changes, resident, classify);
  add_commit_record(RecordKind::resident, heading, changes, resident, classify);
  // However many resident rows there are, restating them takes at most a quarter of the log.
  if (heading.restates && open_.offset == 0) full_at_ = std::max(full_at_, 4 * (open_.bytes.size() - entries));

  open_.end = {heading.number, open_.file->number(), open_.offset + open_.bytes.size()};
  // To change part of a page that is not cached, the system would first read it.
  const std::uint64_t padded = (open_.end.offset + kPage - 1) / kPage * kPage;
  if (padded <= open_.file->size_when_opened()) open_.bytes.resize(padded - open_.offset);
  std::swap(open_, writing_);
  open_.file = writing_.file;
  open_.offset = writing_.end.offset;
  return writing_;
}

void ValueLog::finish_write() {
  writing_.file.reset();
  writing_.bytes.clear();
  if (writing_.bytes.capacity() > 4 * kMiB) writing_.bytes.shrink_to_fit();
  if (changes_.capacity() > kMiB) std::string().swap(changes_);
}

Status ValueLog::write(const Write& write, bool fsync) const {
  Status status = write.file->file().write(write.offset, write.bytes);
  if (status && fsync) status = write.file->file().sync();
  if (status && fsync) LogFolder::write_checkpoint(*checkpoint_, write.end.commit);
  return status;
}

Status ValueLog::sync(const LogFiles& files, LogPosition from, LogPosition through) const {
  for (const auto& [number, file] : files) {
    if (number < from.file || number > through.file || file->name().kind != LogFile::Kind::commits) continue;
    if (Status synced = file->file().sync(); !synced) return synced;
  }
  LogFolder::write_checkpoint(*checkpoint_, through.commit);
  return Ok{};
}

}  // namespace kindred
