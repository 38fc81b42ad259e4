#pragma once

#include <leveldb/env.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/result.h"

namespace kindred {

// A file that is read and written at offsets. Every call may block, and any threads may call at once.
class File {
 public:
  virtual ~File() = default;

  // Gives the number of bytes read, which is less than was asked for only at the end of the file.
  virtual Result<std::size_t> read(std::uint64_t offset, std::span<char> into) const = 0;
  virtual Status write(std::uint64_t offset, std::string_view bytes) = 0;

  // Starts to bring the bytes into memory, and does not wait for them.
  virtual void prefetch(std::uint64_t /*offset*/, std::uint64_t /*size*/) const {}

  // Makes the bytes and the size durable.
  virtual Status sync() = 0;

  // Cuts the file, or extends it with zeros that may take no space yet.
  virtual Status resize(std::uint64_t size) = 0;
};

// The file system: LevelDB's interface to it, and what the log needs besides.
class Files : public leveldb::EnvWrapper {
 public:
  using EnvWrapper::EnvWrapper;

  // Makes the file if there is none.
  virtual Result<std::unique_ptr<File>> open(const std::string& path) = 0;

  // Makes durable which files the folder holds, and under what names.
  virtual Status sync_folder(const std::string& path) = 0;

  // For threads that work in the background. Sleeps if the calling one has lately had more than this share of a core,
  // and says whether it did.
  virtual bool give_way(double /*share*/) { return false; }
};

// While one of these exists, its thread does not wait for the disk. A read through File or leveldb::RandomAccessFile
// succeeds only if the operating system has all of the bytes in memory, and no RandomAccessFile is opened. This is
// how a loop reads without a trip to another thread.
class CachedReadsOnly {
 public:
  CachedReadsOnly() { applies_ = true; }
  ~CachedReadsOnly() { applies_ = false; }
  CachedReadsOnly(const CachedReadsOnly&) = delete;

  [[nodiscard]] static bool applies() { return applies_; }

 private:
  static inline thread_local bool applies_ = false;
};

}  // namespace kindred
