#pragma once

#include <functional>

#include "mdc_repl/snapshot/file.h"
#include "proto/record_file.h"

// A segment is a record file whose bodies are Snappy-compressed blocks, as docs/backup.md describes it.
namespace kindred::snapshot {

// A finished segment's entry in the manifest.
struct SegmentSeal {
  std::string name;
  std::uint64_t bytes = 0;
  std::uint64_t checksum = 0;
};

class SegmentWriter {
 public:
  static Result<SegmentWriter> create(const std::string& folder, std::string name);

  Status append(std::string_view block);
  [[nodiscard]] std::uint64_t bytes() const { return records_.totals().bytes; }

  // Fsyncs it.
  Result<SegmentSeal> finish();

 private:
  SegmentWriter(File file, std::string name) : file_(std::move(file)), name_(std::move(name)) {}

  File file_;
  std::string name_;
  RecordWriter records_{RecordLayout::segment};
};

// Checks each block before it is visited, and the whole against `seal` by the end.
Status read_segment(const std::string& folder, const SegmentSeal& seal,
                    const std::function<Status(std::string_view block)>& visit);

}  // namespace kindred::snapshot
