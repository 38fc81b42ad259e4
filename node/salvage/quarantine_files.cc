#include "node/salvage/quarantine_files.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <optional>

#include "base/ascii.h"
#include "proto/codec.h"
#include "proto/record_file.h"

namespace kindred {
namespace {

constexpr std::string_view kQuarantineSuffix = ".copies";

// A name is SHARD-COUNT-CHECKSUM.copies. Gives the number that follows so many dashes.
std::optional<std::uint64_t> number_in(std::string_view name, int dashes) {
  for (; dashes > 0; --dashes) name.remove_prefix(name.find('-') + 1);
  return parse_integer<std::uint64_t>(name.substr(0, name.find('-')));
}

Status io_status(const leveldb::Status& status) {
  return status.ok() ? Status(Ok{}) : Error{ErrorCode::io, status.ToString()};
}

}  // namespace

std::string encode_quarantine(const std::vector<QuarantinedCopy>& copies) {
  RecordWriter records(RecordLayout::segment);
  std::string bytes;
  for (const QuarantinedCopy& copy : copies) {
    codec::Writer(records.begin()).write(copy);
    bytes += records.finish();
  }
  return bytes;
}

std::vector<QuarantinedCopy> decode_quarantine(std::string_view bytes) {
  RecordReader records(RecordLayout::segment, bytes.size(), [&bytes](std::size_t count) -> Result<std::string> {
    std::string next(bytes.substr(0, count));
    bytes.remove_prefix(next.size());
    return next;
  });
  std::vector<QuarantinedCopy> copies;
  for (auto record = records.next(); record && *record; record = records.next()) {
    Result<QuarantinedCopy> copy = codec::decode<QuarantinedCopy>(**record);
    if (!copy) break;
    copies.push_back(*std::move(copy));
  }
  return copies;
}

QuarantineFiles::QuarantineFiles(Files& files, std::string data_dir, std::uint32_t shard, std::uint32_t store_count)
    : files_(files),
      data_dir_(std::move(data_dir)),
      folder_(data_dir_ + "/quarantine"),
      shard_(shard),
      store_count_(store_count) {}

std::uint64_t QuarantineFiles::copies_in(const std::string& name) { return number_in(name, 1).value_or(0); }

std::vector<std::string> QuarantineFiles::list() const {
  std::vector<std::string> names;
  files_.GetChildren(folder_, &names);  // The folder is made when it is first needed.
  std::erase_if(names, [this](const std::string& name) {
    const std::optional<std::uint64_t> shard = number_in(name, 0);
    return !name.ends_with(kQuarantineSuffix) || !shard || *shard % store_count_ != shard_;
  });
  return names;
}

// A file that cannot be read is not taken for a damaged one, since the failure may pass.
Result<QuarantineBatch> QuarantineFiles::read(const std::string& name) const {
  std::string bytes;
  const Status status = io_status(leveldb::ReadFileToString(&files_, folder_ + "/" + name, &bytes));
  if (!status) return status.error();
  QuarantineBatch batch{decode_quarantine(bytes)};
  batch.unreadable = std::max<std::uint64_t>(copies_in(name), batch.copies.size()) - batch.copies.size();
  return batch;
}

Result<std::string> QuarantineFiles::write(const QuarantineBatch& batch) const {
  const std::string bytes = encode_quarantine(batch.copies);
  std::string name = fmt::format("{}-{}-{:016x}{}", shard_, batch.copies.size() + batch.unreadable,
                                 XXH3_64bits(bytes.data(), bytes.size()), kQuarantineSuffix);
  const std::string unfinished = fmt::format("{}/{}.tmp", folder_, shard_);
  files_.CreateDir(folder_);  // If it cannot be made, opening the file says why.
  const Result<std::unique_ptr<File>> file = files_.open(unfinished);
  Status status = file ? (*file)->resize(0) : file.error();
  if (status) status = (*file)->write(0, bytes);
  if (status) status = (*file)->sync();
  if (status) status = io_status(files_.RenameFile(unfinished, folder_ + "/" + name));
  if (status) status = files_.sync_folder(folder_);
  if (status) status = files_.sync_folder(data_dir_);
  if (!status) return status.error();
  return name;
}

Status QuarantineFiles::remove(const std::string& name) const {
  const std::string path = folder_ + "/" + name;
  if (Status removed = io_status(files_.RemoveFile(path)); !removed && files_.FileExists(path)) return removed;
  return files_.sync_folder(folder_);
}

}  // namespace kindred
