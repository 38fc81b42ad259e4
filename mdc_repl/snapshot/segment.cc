#include "mdc_repl/snapshot/segment.h"

#include <fmt/core.h>
#include <snappy.h>

namespace kindred::snapshot {

Result<SegmentWriter> SegmentWriter::create(const std::string& folder, std::string name) {
  Result<File> file = File::create(folder + "/" + name);
  if (!file) return file.error();
  return SegmentWriter(*std::move(file), std::move(name));
}

Status SegmentWriter::append(std::string_view block) {
  std::string compressed;
  snappy::Compress(block.data(), block.size(), &compressed);
  records_.begin() += compressed;
  return file_.write(records_.finish());
}

Result<SegmentSeal> SegmentWriter::finish() {
  if (const Status synced = file_.sync(); !synced) return synced.error();
  return SegmentSeal{name_, records_.totals().bytes, records_.totals().last_checksum};
}

Status read_segment(const std::string& folder, const SegmentSeal& seal,
                    const std::function<Status(std::string_view block)>& visit) {
  Result<File> file = File::open(folder + "/" + seal.name);
  if (!file) return file.error();
  const Result<std::uint64_t> size = file->size();
  if (!size) return size.error();
  if (*size != seal.bytes) {
    return damaged(file->path(), fmt::format("it has {} bytes, and the manifest says {}", *size, seal.bytes));
  }
  RecordReader records(RecordLayout::segment, seal.bytes, [&file](std::size_t count) { return file->read(count); });
  for (std::uint64_t at = 0; at < seal.bytes; at = records.totals().bytes) {
    const Result<std::optional<std::string_view>> record = records.next();
    if (!record && record.error().code != ErrorCode::damaged) return record.error();
    std::string block;
    // Uncompress() alone would allocate whatever length the bytes claim.
    if (!record || !*record || !snappy::IsValidCompressedBuffer((*record)->data(), (*record)->size()) ||
        !snappy::Uncompress((*record)->data(), (*record)->size(), &block)) {
      return damaged(file->path(), fmt::format("the block at byte {} fails its checksum", at));
    }
    if (Status visited = visit(block); !visited) return visited;
  }
  if (records.totals().last_checksum != seal.checksum) {
    return damaged(file->path(), "it is not the file that the manifest lists");
  }
  return Ok{};
}

}  // namespace kindred::snapshot
