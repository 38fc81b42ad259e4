#pragma once

#include <memory>
#include <string>

#include "node/runtime/files.h"

namespace kindred {

// While one of these exists, what its thread writes is sent to the disk in small pieces, one at a time. Otherwise the
// next fsync of that file would send megabytes at once, and every commit would wait behind them.
class GentleWrites {
 public:
  GentleWrites();
  ~GentleWrites();
  GentleWrites(const GentleWrites&) = delete;
};

// The machine's file system. Files are read and never mapped, so that a bad sector or a file that was cut short gives
// an error instead of SIGBUS. Errors name the path, and are disk_full, not_found or io. Thread-safe.
//
// A file system that cannot tell whether a read would wait makes every read under CachedReadsOnly a miss.
class RealFiles final : public Files {
 public:
  RealFiles() : Files(leveldb::Env::Default()) {}

  Result<std::unique_ptr<File>> open(const std::string& path) override;
  Status sync_folder(const std::string& path) override;
  bool give_way(double share) override;

  leveldb::Status NewRandomAccessFile(const std::string& path, leveldb::RandomAccessFile** result) override;

  // Tables are written as under GentleWrites.
  leveldb::Status NewWritableFile(const std::string& path, leveldb::WritableFile** result) override;

  // Gives each job a thread. LevelDB's own runs the background work of every store on one thread, where one shard's
  // long compaction would stop the others' writes. A store schedules one job at a time, and waits for it when it
  // closes.
  void Schedule(void (*job)(void*), void* argument) override;
};

}  // namespace kindred
