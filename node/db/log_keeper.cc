#include "node/db/log_keeper.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/size.h"
#include "node/runtime/files.h"

namespace kindred {
namespace {

constexpr std::size_t kMostSpares = 3;

bool is_about(std::uint64_t size, std::uint64_t wanted) { return size >= wanted / 2 && size <= 2 * wanted; }

// In pieces, since a buffer for them all would be fresh memory each time.
Status write_entries(const LogFile& file, std::uint64_t offset, const std::vector<LogKeeper::Entry>& entries,
                     std::vector<LogPlace>& places) {
  constexpr std::size_t kPiece = 256 * kKiB;
  std::string piece;
  for (const LogKeeper::Entry& entry : entries) {
    const std::size_t start = LogFile::begin_record(piece, RecordKind::entry);
    places.push_back(file.finish_record(piece.append(entry.body), start, offset));
    if (piece.size() < kPiece && places.size() < entries.size()) continue;
    if (Status written = file.file().write(offset, piece); !written) return written;
    offset += piece.size();
    piece.clear();
  }
  return Ok{};
}

}  // namespace

LogKeeper::LogKeeper(ValueLog& log, History* history, std::uint64_t memory_bytes, Offload offload,
                     std::function<void(Callback<Ok>)> commit_space, Callback<Ok> progressed)
    : log_(log),
      history_(history),
      smallest_file_(std::clamp(std::bit_floor(memory_bytes / 64), 4 * kKiB, kMiB)),
      offload_(std::move(offload)),
      commit_space_(std::move(commit_space)),
      progressed_(std::move(progressed)),
      file_size_(smallest_file_) {
  log_.space().remember_releases(memory_bytes / 256);
}

void LogKeeper::note_commit(std::uint64_t bytes, bool fsynced) {
  recent_bytes_ += bytes;
  recent_fsyncs_ += fsynced ? 1 : 0;
}

void LogKeeper::tick(const Conditions& conditions) {
  conditions_ = conditions;
  // A few files' worth is always allocated and unused, so each is a small part of the log. Every file stays open, so
  // there must not be more than about a thousand.
  const std::uint64_t length = log_.space().totals().length;
  const std::uint64_t usual = std::min(
      std::max(length / 128, std::min(recent_bytes_ / 2, (length + conditions.free_bytes) / 64)), 32 * smallest_file_);
  const std::uint64_t with_history = length + (history_ != nullptr ? history_->bytes() / 4 : 0);
  file_size_ = std::bit_floor(std::clamp(std::max(usual, with_history / 512), smallest_file_, 1024 * kMiB));
  fsyncs_are_large_ = std::exchange(recent_bytes_, 0) > 256 * kKiB * std::exchange(recent_fsyncs_, 1);

  if (preparing_ == Preparing::failed) preparing_ = Preparing::no;
  if (conditions.idle) shrink_unused_files();
  adjust_reserve();
  remove_empty_files();
  trim_history(conditions.has_room);
  advance(conditions);
}

void LogKeeper::advance(const Conditions& conditions) {
  conditions_ = conditions;
  if (conditions.free_bytes < file_size_) release_reserve();
  if (log_.next() == nullptr && preparing_ == Preparing::no) prepare_next_file();
  remove_unread_files();
}

// The files that were made for a busy or a larger log give way to smaller ones.
void LogKeeper::shrink_unused_files() {
  if (log_.next() == nullptr) return;
  if (log_.next_size() > 2 * file_size_) return leaving_.push_back(log_.take_next());
  if (log_.head_size() <= 2 * file_size_) return;
  log_.end_file_early();
  log_.note_length();
  commit_space_([](const Status&) {});
}

// Without a next file, commits make the present one longer. That is only slower.
void LogKeeper::prepare_next_file() {
  preparing_ = Preparing::under_way;
  std::optional<Spare> spare;
  if (!spares_.empty()) {
    spare = spares_.back();
    spares_.pop_back();
  }
  // Allocating writes each byte twice, which pays only where each fsync has little to write.
  const std::uint64_t allocated = conditions_.has_room && !fsyncs_are_large_ ? file_size_ : 0;
  const auto made = std::make_shared<Result<std::shared_ptr<LogFile>>>(Error{});
  const auto make = [made, spare, allocated, &folder = log_.folder(), number = log_.new_file_number()] {
    *made =
        spare ? folder.reuse_spare(spare->number, number) : folder.create(number, LogFile::Kind::commits, allocated);
  };
  offload_(Lane::allocation, make, [this, made, size = spare ? spare->size : file_size_] {
    preparing_ = *made ? Preparing::no : Preparing::failed;
    if (*made) log_.set_next(std::move(**made), size);
    progressed_(Ok{});
  });
}

void LogKeeper::trim_history(bool has_room) {
  if (history_ == nullptr) return;
  history_->trim(conditions_.free_bytes, has_room, [this, has_room](const LogFile::Name& name, std::uint64_t size) {
    return has_room && takes_spare(name, size);
  });
}

void LogKeeper::release_reserve() {
  trim_history(false);
  if (std::exchange(reserve_size_, 0) == 0 && spares_.empty()) return;
  spares_.clear();
  offload_(
      Lane::allocation, [&folder = log_.folder()] { folder.release_reserve(); }, [this] { progressed_(Ok{}); });
}

void LogKeeper::stop_reuse() {
  may_reuse_ = false;
  moved_.reset();
  remove_spares();
}

void LogKeeper::remove_spares() {
  spares_.clear();
  offload_(
      Lane::allocation, [&folder = log_.folder()] { folder.remove_spares(); }, [] {});
}

void LogKeeper::adjust_reserve() {
  if (conditions_.idle && !spares_.empty()) remove_spares();
  const std::uint64_t wanted = std::max(smallest_file_, std::min(log_.space().totals().live / 32, 2 * file_size_));
  const bool fits = conditions_.has_room && conditions_.free_bytes > 4 * wanted;
  if (!fits || is_about(reserve_size_.value_or(0), wanted) || std::exchange(adjusting_reserve_, true)) return;
  const auto size = std::make_shared<std::uint64_t>();
  const auto adjust = [size, wanted, &folder = log_.folder()] {
    *size = folder.reserve_size();
    if (!is_about(*size, wanted)) *size = folder.set_reserve(wanted) ? wanted : 0;
  };
  offload_(Lane::allocation, adjust, [this, size] {
    adjusting_reserve_ = false;
    reserve_size_ = *size;
  });
}

bool LogKeeper::may_go(std::uint64_t number) const {
  const auto file = log_.files()->find(number);
  return file == log_.files()->end() || file->second->name().kind == LogFile::Kind::moved ||
         number < conditions_.flushed_file;
}

// A file goes only when the rows that point elsewhere are fsynced, and no reader holds it.
void LogKeeper::remove_empty_files() {
  const std::vector<std::uint64_t> empty = log_.space().empty_files(
      [this](std::uint64_t number) { return may_go(number) && !(moved_ && moved_->number() == number); });
  if (empty.empty()) return;
  for (const std::uint64_t number : empty) log_.space().begin_removal(number);
  commit_space_([this, empty](const Status& synced) {
    if (!synced) return;
    std::map<std::uint64_t, std::uint64_t> lengths = log_.space().lengths();
    for (const std::uint64_t number : empty) {
      std::shared_ptr<LogFile> file = log_.take_file(number);
      if (!file) {
        log_.space().finish_removal(number);
      } else if (history_ != nullptr) {
        history_->retire(std::move(file), lengths[number], std::bind_front(&LogKeeper::finish_removal, this, number));
      } else {
        leaving_.push_back(std::move(file));
      }
    }
  });
}

void LogKeeper::finish_removal(std::uint64_t number, const Status& status) {
  if (status) log_.space().finish_removal(number);
  trim_history(conditions_.has_room);
  progressed_(status);
}

// The lane works in order, so the spare is there before anything asks for it.
bool LogKeeper::takes_spare(const LogFile::Name& name, std::uint64_t size) {
  const bool takes = may_reuse_ && name.kind == LogFile::Kind::commits && is_about(size, file_size_) &&
                     spares_.size() < kMostSpares && conditions_.has_room && !conditions_.idle;
  if (takes) spares_.push_back({name.number, size});
  return takes;
}

void LogKeeper::remove_unread_files() {
  std::erase_if(leaving_, [this](std::shared_ptr<LogFile>& file) {
    if (file.use_count() > 1) return false;
    const std::uint64_t number = file->number();
    const bool reuse = takes_spare(file->name(), file->size_when_opened());
    const auto status = std::make_shared<Status>(Ok{});
    const auto held = std::make_shared<std::shared_ptr<LogFile>>(std::move(file));
    const auto remove = [status, held, reuse, &folder = log_.folder()] {
      const LogFile::Name name = (*held)->name();
      held->reset();
      *status = reuse ? folder.make_spare(name) : folder.remove({name});
    };
    offload_(Lane::allocation, remove, [this, status, number] { finish_removal(number, *status); });
    return true;
  });
}

std::shared_ptr<LogKeeper::Victim> LogKeeper::choose_victim(std::uint64_t allowed_garbage) {
  const LogSpace& space = log_.space();
  if (moved_ && (!space.files().contains(moved_->number()) || space.files().at(moved_->number()).live == 0)) {
    moved_.reset();
  }
  remove_empty_files();
  const std::optional<std::uint64_t> number = space.file_to_clean(
      [this](std::uint64_t file) { return may_go(file) && log_.files()->contains(file); }, allowed_garbage);
  if (!number) return nullptr;
  const std::shared_ptr<LogFile>& file = log_.files()->at(*number);
  if (file == moved_) moved_.reset();
  const std::uint64_t since = log_.head().number();
  auto victim = std::make_shared<Victim>(
      Victim{file, std::make_unique<RecordScanner>(*file, 0, space.files().at(*number).length), since,
             std::min(since, space.oldest_beside(*number)), space.released_in(*number)});
  victim_ = victim;
  return victim;
}

void LogKeeper::read_entries(const std::shared_ptr<Victim>& victim, Callback<std::vector<Entry>> done) {
  constexpr std::size_t kMostEntries = 256;
  const auto entries = std::make_shared<std::vector<Entry>>();
  const auto read = [victim, entries] {
    for (std::uint64_t bytes = 0; bytes < kMiB && entries->size() < kMostEntries;) {
      const std::optional<LogRecord> record = victim->scanner->next();
      if (!record) break;
      if (record->kind != RecordKind::entry || std::ranges::binary_search(victim->released, record->place.offset))
        continue;
      entries->push_back({record->place, std::string(record->body)});
      bytes += record->place.size;
    }
  };
  offload_(Lane::cleaning, read, [entries, done = std::move(done)] { done(std::move(*entries)); });
}

void LogKeeper::move_entries(std::shared_ptr<const std::vector<Entry>> entries, std::uint64_t since,
                             Callback<std::vector<LogPlace>> done) {
  struct Move {
    Result<std::shared_ptr<LogFile>> file;
    std::uint64_t end = 0;
    std::vector<LogPlace> places;
    Status undone = Ok{};
  };
  const bool is_new = !moved_ || moved_bytes_ >= file_size_;
  const auto move = std::make_shared<Move>(is_new ? Move{Error{}} : Move{moved_, moved_bytes_});
  const auto write = [move, entries = std::move(entries), &folder = log_.folder(),
                      number = is_new ? log_.new_file_number() : 0] {
    if (number != 0) move->file = folder.create(number, LogFile::Kind::moved, 0);
    if (!move->file) return;
    const LogFile& file = **move->file;
    Status status = write_entries(file, move->end, *entries, move->places);
    if (status) status = file.file().sync();
    if (status) {
      for (const LogPlace& place : move->places) move->end += place.size;
      return;
    }
    move->undone = number != 0 ? folder.remove({file.name()}) : file.file().resize(move->end);
    move->file = status.error();
  };
  offload_(Lane::cleaning, write, [this, move, is_new, since, done = std::move(done)] {
    if (!move->file) {
      if (move->file.error().code == ErrorCode::disk_full) release_reserve();
      moved_.reset();
      // A file that LogSpace does not know of must not stay. Opening the log again removes it.
      progressed_(move->undone);
      return done(move->file.error());
    }
    moved_ = *std::move(move->file);
    moved_bytes_ = move->end;
    FileUse& use = log_.space().change(moved_->number());
    use.length = move->end;
    if (is_new) {
      use.since = since;
      log_.add_file(moved_);
    }
    done(std::move(move->places));
  });
}

}  // namespace kindred
