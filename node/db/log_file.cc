#include "node/db/log_file.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <boost/endian/conversion.hpp>
#include <charconv>

#include "base/size.h"
#include "node/runtime/files.h"

namespace kindred {
namespace {

// A head is the file's marker, the record's size, a checksum of all that follows, and the kind.
constexpr std::size_t kSizeAt = 4;
constexpr std::size_t kChecksumAt = 8;
constexpr std::size_t kKindAt = 16;
constexpr std::size_t kHeadBytes = 17;

// The allocator gives larger blocks back to the system at once, so each would cost a fault for every page.
constexpr std::size_t kScanWindow = 512 * kKiB;
constexpr std::size_t kSector = 512;

unsigned char* bytes_of(std::string& text, std::size_t at) { return reinterpret_cast<unsigned char*>(&text[at]); }
const unsigned char* bytes_of(std::string_view text, std::size_t at) {
  return reinterpret_cast<const unsigned char*>(&text[at]);
}

std::uint64_t checksum_of(std::string_view record, std::uint64_t salt, std::uint64_t offset) {
  return XXH3_64bits_withSeed(record.data() + kKindAt, record.size() - kKindAt, salt + offset);
}

// Bytes are given up as lost only if the error lasts.
Result<std::size_t> read_insistently(const File& file, std::uint64_t offset, std::span<char> into) {
  constexpr int kTries = 3;
  for (int tries = 1;; ++tries) {
    Result<std::size_t> count = file.read(offset, into);
    if (count || tries == kTries || CachedReadsOnly::applies()) return count;
  }
}

}  // namespace

std::optional<LogFile::Name> LogFile::Name::parse(std::string_view text) {
  Name name{.kind = text.ends_with(".wal") ? Kind::commits : Kind::moved};
  const char* dash = std::from_chars(text.begin(), text.end(), name.number).ptr;
  if (dash != text.end()) std::from_chars(dash + 1, text.end(), name.salt, 16);
  return name.text() == text ? std::optional(name) : std::nullopt;
}

std::string LogFile::Name::text() const {
  return fmt::format("{:06}-{:016x}.{}", number, salt, kind == Kind::commits ? "wal" : "vlog");
}

LogFile::LogFile(Name name, std::unique_ptr<File> file, std::uint64_t size)
    : name_(name), file_(std::move(file)), size_(size) {}
LogFile::~LogFile() = default;

// Its first byte is never zero, so a search passes quickly over space that was only allocated.
std::string LogFile::marker() const {
  std::string bytes(kSizeAt, '\0');
  boost::endian::store_little_u32(bytes_of(bytes, 0), static_cast<std::uint32_t>(name_.salt) | 0x80);
  return bytes;
}

std::size_t LogFile::begin_record(std::string& buffer, RecordKind kind) {
  buffer.append(kKindAt, '\0') += static_cast<char>(kind);
  return buffer.size() - kHeadBytes;
}

LogPlace LogFile::finish_record(std::string& buffer, std::size_t start, std::uint64_t buffer_offset) const {
  const LogPlace place{name_.number, buffer_offset + start, buffer.size() - start};
  marker().copy(&buffer[start], kSizeAt);
  boost::endian::store_little_u32(bytes_of(buffer, start + kSizeAt), static_cast<std::uint32_t>(place.size));
  boost::endian::store_little_u64(bytes_of(buffer, start + kChecksumAt),
                                  checksum_of(std::string_view(buffer).substr(start), name_.salt, place.offset));
  return place;
}

std::string_view LogFile::body_of(std::string_view record) { return record.substr(kHeadBytes); }

bool LogFile::is_sound(std::string_view record, std::uint64_t offset) const {
  return record.size() >= kHeadBytes && record.starts_with(marker()) &&
         boost::endian::load_little_u32(bytes_of(record, kSizeAt)) == record.size() &&
         boost::endian::load_little_u64(bytes_of(record, kChecksumAt)) == checksum_of(record, name_.salt, offset);
}

Result<std::string_view> LogFile::read(LogPlace place, std::string& buffer) const {
  buffer.resize(place.size);
  const Result<std::size_t> count = read_insistently(*file_, place.offset, buffer);
  if (count && *count == place.size && is_sound(buffer, place.offset)) return body_of(buffer);
  const std::string why = !count ? count.error().message : *count < place.size ? "cut short" : "wrong checksum";
  return Error{ErrorCode::damaged, fmt::format("{} at byte {}: {}", name_.text(), place.offset, why)};
}

bool LogFile::has_head_of(LogPlace place) const {
  std::string head(kHeadBytes, '\0');
  return read_insistently(*file_, place.offset, head) && head.starts_with(marker()) &&
         boost::endian::load_little_u32(bytes_of(head, kSizeAt)) == place.size;
}

Result<std::string_view> read_record(const LogFiles& files, LogPlace place, std::string& buffer) {
  const auto file = files.find(place.file);
  if (file == files.end()) return Error{ErrorCode::damaged, fmt::format("log file {} is missing", place.file)};
  return file->second->read(place, buffer);
}

std::string_view RecordScanner::bytes_at(std::uint64_t offset, std::uint64_t size) {
  if (offset >= end_) return {};
  if (offset < window_offset_ || std::min(offset + size, end_) > window_offset_ + window_.size()) {
    window_offset_ = offset;
    window_.resize(std::min(std::max<std::uint64_t>(size, kScanWindow), end_ - offset));
    const Result<std::size_t> count = read_insistently(file_.file(), offset, window_);
    if (count && *count < window_.size()) {
      window_.resize(*count);
      end_ = offset + *count;
    }
    for (std::size_t at = 0, length = 0; !count && at < window_.size(); at += length) {
      length = std::min(kSector - (offset + at) % kSector, window_.size() - at);
      const std::span<char> sector(&window_[at], length);
      if (!read_insistently(file_.file(), offset + at, sector)) std::ranges::fill(sector, '\0');
    }
  }
  return std::string_view(window_).substr(offset - window_offset_);
}

std::optional<LogRecord> RecordScanner::next() {
  const std::string marker = file_.marker();
  for (std::string_view rest; (rest = bytes_at(next_, kHeadBytes)).size() >= kHeadBytes;) {
    if (!rest.starts_with(marker)) {
      next_ += std::min(rest.find(marker), rest.size() - marker.size() + 1);
      continue;
    }
    const LogPlace place{file_.number(), next_, boost::endian::load_little_u32(bytes_of(rest, kSizeAt))};
    const std::string_view record = place.size <= end_ - next_ ? bytes_at(next_, place.size).substr(0, place.size) : "";
    if (file_.is_sound(record, next_)) {
      next_ += place.size;
      unread_ -= place.size;
      return LogRecord{static_cast<RecordKind>(record[kKindAt]), place, LogFile::body_of(record)};
    }
    ++next_;
  }
  return std::nullopt;
}

}  // namespace kindred
