#include "node/db/commit_record.h"

#include <snappy.h>

namespace kindred {

void append_commit_body(std::string& record, const CommitHeading& heading, std::string_view changes) {
  codec::Writer(record).write(heading);
  const std::size_t start = record.size();
  record.resize(start + snappy::MaxCompressedLength(changes.size()));
  std::size_t size = 0;
  snappy::RawCompress(changes.data(), changes.size(), &record[start], &size);
  record.resize(start + size);
}

std::optional<CommitBody> CommitBody::parse(std::string_view body) {
  constexpr std::size_t kMostExpansion = 32;  // Snappy cannot reach it.
  codec::Reader reader(body);
  CommitBody commit;
  if (!reader.read(commit.heading)) return std::nullopt;
  const std::string_view packed = reader.rest();
  std::size_t size = 0;
  const bool unpacked = snappy::GetUncompressedLength(packed.data(), packed.size(), &size) &&
                        size <= kMostExpansion * packed.size() &&
                        snappy::Uncompress(packed.data(), packed.size(), &commit.changes);
  return unpacked ? std::optional(std::move(commit)) : std::nullopt;
}

}  // namespace kindred
