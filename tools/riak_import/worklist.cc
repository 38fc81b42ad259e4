#include "tools/riak_import/worklist.h"

#include <fmt/core.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "proto/base64.h"
#include "proto/codec.h"

namespace kindred::riak_import {
namespace {

constexpr std::string_view kMagic = "kindred-import";
constexpr int kFormat = 1;
constexpr std::size_t kKeysInBatch = 100;

}  // namespace

void Tally::add(const Tally& other) {
  done += other.done;
  changed += other.changed;
  failed += other.failed;
}

Result<bool> Worklist::open(const Lister& list) {
  const bool resumed = std::ifstream(path_).is_open();
  if (!resumed) {
    if (Status filled = fill(list); !filled) return filled.error();
  }
  file_.open(path_, std::ios::in | std::ios::out | std::ios::binary);
  if (!file_) return unwritable();
  std::string magic;
  int format = 0;
  if (file_ >> magic >> format && magic == kMagic && format > kFormat) {
    return Error{ErrorCode::unsupported, fmt::format("{} has format {}, and this release reads format {}; delete it to "
                                                     "start again",
                                                     path_, format, kFormat)};
  }
  if (!(file_ >> finished_to_ >> key_count_ >> tally_.done >> tally_.changed >> tally_.failed) || magic != kMagic) {
    return damaged();
  }
  given_to_ = finished_to_;
  return resumed;
}

// The file gets its name only when it is whole.
Status Worklist::fill(const Lister& list) {
  const std::string partial = path_ + ".part";
  std::ofstream out(partial, std::ios::binary);
  finished_to_ = first_line().size();
  if (!(out << first_line())) return unwritable();
  Status listed = list([&](const Batch& names) -> Status {
    for (auto next = names.keys.begin(); next != names.keys.end();) {
      const auto end = next + std::min<std::ptrdiff_t>(kKeysInBatch, names.keys.end() - next);
      out << to_base64(codec::encode(Batch{names.bucket, {next, end}})) << '\n';
      next = end;
    }
    key_count_ += names.keys.size();
    return out ? Status(Ok{}) : unwritable();
  });
  if (listed && !(out.seekp(0) << first_line() << std::flush && std::rename(partial.c_str(), path_.c_str()) == 0)) {
    listed = unwritable();
  }
  if (!listed) std::remove(partial.c_str());
  return listed;
}

Result<std::optional<Worklist::Ticket>> Worklist::take() {
  const std::lock_guard lock(mutex_);
  std::string line;
  std::getline(file_.seekg(static_cast<std::streamoff>(given_to_)), line);
  file_.clear();
  if (line.empty()) return std::optional<Ticket>();
  Result<Batch> batch = codec::decode<Batch>(from_base64(line).value_or(""));
  if (!batch) return damaged();
  const std::uint64_t start = given_to_;
  given_to_ += line.size() + 1;
  return std::optional(Ticket{*std::move(batch), start, given_to_});
}

Result<Tally> Worklist::finish(const Ticket& ticket, const Tally& tally) {
  const std::lock_guard lock(mutex_);
  finished_early_[ticket.start] = {ticket.end, tally};
  while (const auto next = finished_early_.extract(finished_to_)) {
    finished_to_ = next.mapped().end;
    tally_.add(next.mapped().tally);
  }
  if (!(file_.seekp(0) << first_line() << std::flush)) return unwritable();
  return tally_;
}

Status Worklist::close() {
  if (tally_.done != key_count_) return damaged();
  std::remove(path_.c_str());
  return Ok{};
}

// Always of one length, so that it can be written over.
std::string Worklist::first_line() const {
  return fmt::format("{} {} {:20} {:20} {:20} {:20} {:20}\n", kMagic, kFormat, finished_to_, key_count_, tally_.done,
                     tally_.changed, tally_.failed);
}

Error Worklist::damaged() const { return {ErrorCode::damaged, path_ + " is damaged; delete it to start again"}; }

Error Worklist::unwritable() const {
  return {ErrorCode::io, fmt::format("cannot write {}: {}; choose another folder with --state-dir", path_,
                                     std::generic_category().message(errno))};
}

}  // namespace kindred::riak_import
