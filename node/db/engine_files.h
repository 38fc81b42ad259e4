#pragma once

#include <leveldb/env.h>

#include "node/db/compaction_gate.h"
#include "node/db/pace.h"

namespace kindred {

// The file system as LevelDB is shown it. Its write-ahead log goes nowhere, its tables are written at a pace, and
// bytes that cannot be read count as corrupt, so that a bad sector leads to a rebuild.
class EngineFiles final : public leveldb::EnvWrapper {
 public:
  explicit EngineFiles(Files& files) : EnvWrapper(&files), pace_(files) {}

  leveldb::Status NewWritableFile(const std::string& name, leveldb::WritableFile** file) override;
  leveldb::Status NewRandomAccessFile(const std::string& name, leveldb::RandomAccessFile** file) override;
  leveldb::Status NewSequentialFile(const std::string& name, leveldb::SequentialFile** file) override;
  leveldb::Status NewLogger(const std::string& name, leveldb::Logger** logger) override;
  void Schedule(void (*job)(void*), void* argument) override { gate_.schedule(job, argument); }

  CompactionGate& gate() { return gate_; }
  Pace& pace() { return pace_; }

 private:
  CompactionGate gate_{*target()};
  Pace pace_;
};

}  // namespace kindred
