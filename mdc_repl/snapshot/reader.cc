#include "mdc_repl/snapshot/reader.h"

#include "proto/codec.h"

namespace kindred::snapshot {

Result<Reader> Reader::open(const std::string& folder) {
  Result<Manifest> manifest = Manifest::read(folder);
  if (!manifest) return manifest.error();
  Reader reader(folder, *std::move(manifest));
  const SegmentSeal& seal = reader.manifest_.catalog;
  const Status read = read_segment(folder, seal, [&](std::string_view block) -> Status {
    if (codec::Reader(block).read(reader.catalog_)) return Ok{};
    return damaged(folder + "/" + seal.name, "it holds no catalog");
  });
  if (!read) return read.error();
  return reader;
}

Status Reader::read_entries(const SegmentSeal& segment, const EntryVisitor& visit) const {
  return read_segment(folder_, segment, [&](std::string_view block) -> Status {
    for (codec::Reader entries(block); !entries.at_end();) {
      Entry entry;
      if (!entries.read(entry)) return damaged(folder_ + "/" + segment.name, "it holds a malformed entry");
      if (Status visited = visit(std::move(entry)); !visited) return visited;
    }
    return Ok{};
  });
}

Status Reader::for_each(const EntryVisitor& visit) const {
  for (const SegmentSeal& segment : manifest_.segments) {
    if (Status read = read_entries(segment, visit); !read) return read;
  }
  return Ok{};
}

Status Reader::verify(const std::function<void(const Entry&)>& checked) const {
  std::uint64_t count = 0;
  for (const SegmentSeal& segment : manifest_.segments) {
    Status read = read_entries(segment, [&](const Entry& entry) -> Status {
      const Result<Object> object = entry.object();
      if (!object) return damaged(folder_ + "/" + segment.name, object.error().message);
      ++count;
      checked(entry);
      return Ok{};
    });
    if (!read) return read;
  }
  if (count == manifest_.objects + manifest_.tombstones) return Ok{};
  return damaged(folder_ + "/" + std::string(kManifestName), "its counts are not those of the segments");
}

}  // namespace kindred::snapshot
