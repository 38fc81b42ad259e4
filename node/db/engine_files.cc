#include "node/db/engine_files.h"

#include <cstdarg>
#include <memory>
#include <string_view>

namespace kindred {
namespace {

using leveldb::Slice;

class DiscardedFile final : public leveldb::WritableFile {
 public:
  leveldb::Status Append(const Slice& /*data*/) override { return {}; }
  leveldb::Status Flush() override { return {}; }
  leveldb::Status Sync() override { return {}; }
  leveldb::Status Close() override { return {}; }
};

// LevelDB flushes a table after each block, and holds no lock then.
class PacedTable final : public leveldb::WritableFile {
 public:
  PacedTable(leveldb::WritableFile* file, Pace& pace) : file_(file), pace_(pace) {}

  leveldb::Status Append(const Slice& data) override { return file_->Append(data); }
  leveldb::Status Sync() override { return file_->Sync(); }
  leveldb::Status Close() override { return file_->Close(); }

  leveldb::Status Flush() override {
    pace_.rest();
    return file_->Flush();
  }

 private:
  std::unique_ptr<leveldb::WritableFile> file_;
  Pace& pace_;
};

leveldb::Status as_corruption(const leveldb::Status& read) {
  return read.ok() ? read : leveldb::Status::Corruption(read.ToString());
}

class CheckedTable final : public leveldb::RandomAccessFile {
 public:
  explicit CheckedTable(leveldb::RandomAccessFile* file) : file_(file) {}

  leveldb::Status Read(std::uint64_t offset, std::size_t size, Slice* result, char* scratch) const override {
    return as_corruption(file_->Read(offset, size, result, scratch));
  }

 private:
  std::unique_ptr<leveldb::RandomAccessFile> file_;
};

class CheckedStream final : public leveldb::SequentialFile {
 public:
  explicit CheckedStream(leveldb::SequentialFile* file) : file_(file) {}

  leveldb::Status Read(std::size_t size, Slice* result, char* scratch) override {
    return as_corruption(file_->Read(size, result, scratch));
  }
  leveldb::Status Skip(std::uint64_t size) override { return file_->Skip(size); }

 private:
  std::unique_ptr<leveldb::SequentialFile> file_;
};

// LevelDB's lines about a manual compaction quote rows, and so could name a key that has been erased.
class LoggerWithoutRows final : public leveldb::Logger {
 public:
  explicit LoggerWithoutRows(leveldb::Logger* logger) : logger_(logger) {}

  void Logv(const char* format, std::va_list arguments) override {
    if (!std::string_view(format).starts_with("Manual compaction")) logger_->Logv(format, arguments);
  }

 private:
  std::unique_ptr<leveldb::Logger> logger_;
};

}  // namespace

leveldb::Status EngineFiles::NewLogger(const std::string& name, leveldb::Logger** logger) {
  leveldb::Status status = target()->NewLogger(name, logger);
  if (status.ok()) *logger = new LoggerWithoutRows(*logger);
  return status;
}

leveldb::Status EngineFiles::NewWritableFile(const std::string& name, leveldb::WritableFile** file) {
  if (name.ends_with(".log")) {
    gate_.let_one_through();  // LevelDB starts a log for each write buffer.
    *file = new DiscardedFile;
    return {};
  }
  leveldb::Status status = target()->NewWritableFile(name, file);
  if (status.ok() && name.ends_with(".ldb")) *file = new PacedTable(*file, pace_);
  return status;
}

leveldb::Status EngineFiles::NewRandomAccessFile(const std::string& name, leveldb::RandomAccessFile** file) {
  leveldb::Status status = target()->NewRandomAccessFile(name, file);
  if (status.ok()) *file = new CheckedTable(*file);
  return status;
}

leveldb::Status EngineFiles::NewSequentialFile(const std::string& name, leveldb::SequentialFile** file) {
  leveldb::Status status = target()->NewSequentialFile(name, file);
  if (status.ok()) *file = new CheckedStream(*file);
  return status;
}

}  // namespace kindred
