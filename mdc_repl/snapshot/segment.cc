#include "mdc_repl/snapshot/segment.h"

#include <endian.h>
#include <fmt/core.h>
#include <snappy.h>
#include <xxhash.h>

#include <cstring>

namespace kindred::snapshot {
namespace {

// Both little-endian.
struct BlockHeader {
  std::uint64_t size;
  std::uint64_t checksum;
};

std::uint64_t next_checksum(std::uint64_t previous, std::string_view compressed) {
  return XXH3_64bits_withSeed(compressed.data(), compressed.size(), previous);
}

// `seen` is how far the file has been read, and is moved past the block.
Result<std::string> read_block(File& file, std::uint64_t file_size, SegmentSeal& seen) {
  const Error bad = damaged(file.path(), fmt::format("the block at byte {} fails its checksum", seen.bytes));
  const Result<std::string> head = file.read(sizeof(BlockHeader));
  if (!head) return head.error();
  if (head->size() != sizeof(BlockHeader)) return bad;
  BlockHeader header{};
  std::memcpy(&header, head->data(), sizeof header);
  if (le64toh(header.size) > file_size - seen.bytes) return bad;

  const Result<std::string> compressed = file.read(le64toh(header.size));
  if (!compressed) return compressed.error();
  if (compressed->size() != le64toh(header.size)) return bad;
  seen.bytes += sizeof header + le64toh(header.size);
  seen.checksum = next_checksum(seen.checksum, *compressed);
  std::string block;
  // Uncompress() would allocate whatever length the bytes claim.
  if (seen.checksum != le64toh(header.checksum) ||
      !snappy::IsValidCompressedBuffer(compressed->data(), compressed->size()) ||
      !snappy::Uncompress(compressed->data(), compressed->size(), &block)) {
    return bad;
  }
  return block;
}

}  // namespace

Result<SegmentWriter> SegmentWriter::create(const std::string& folder, std::string name) {
  Result<File> file = File::create(folder + "/" + name);
  if (!file) return file.error();
  return SegmentWriter(*std::move(file), std::move(name));
}

Status SegmentWriter::append(std::string_view block) {
  std::string compressed;
  snappy::Compress(block.data(), block.size(), &compressed);
  seal_.bytes += sizeof(BlockHeader) + compressed.size();
  seal_.checksum = next_checksum(seal_.checksum, compressed);
  const BlockHeader header{htole64(compressed.size()), htole64(seal_.checksum)};
  const Status begun = file_.write({reinterpret_cast<const char*>(&header), sizeof header});
  return begun ? file_.write(compressed) : begun;
}

Result<SegmentSeal> SegmentWriter::finish() {
  if (const Status synced = file_.sync(); !synced) return synced.error();
  return seal_;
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
  SegmentSeal seen;
  while (seen.bytes < seal.bytes) {
    const Result<std::string> block = read_block(*file, seal.bytes, seen);
    if (!block) return block.error();
    if (Status visited = visit(*block); !visited) return visited;
  }
  if (seen.checksum != seal.checksum) return damaged(file->path(), "it is not the file that the manifest lists");
  return Ok{};
}

}  // namespace kindred::snapshot
