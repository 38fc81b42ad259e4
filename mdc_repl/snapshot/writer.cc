#include "mdc_repl/snapshot/writer.h"

#include <fmt/core.h>

#include "proto/codec.h"

namespace kindred::snapshot {
namespace {

constexpr std::size_t kBlockBytes = 256 << 10;
constexpr std::uint64_t kSegmentBytes = 64 << 20;

}  // namespace

Status Writer::add(const Entry& entry) {
  ++(entry.live ? manifest_.objects : manifest_.tombstones);
  if (entry.is_lost()) ++manifest_.lost;
  codec::Writer(block_).write(entry);
  if (block_.size() < kBlockBytes) return Ok{};
  const Status ended = end_block();
  return ended && segment_->bytes() >= kSegmentBytes ? end_segment() : ended;
}

Status Writer::finish(const Catalog& catalog, const Gaps& gaps) {
  manifest_.cluster = catalog.cluster_name;
  manifest_.absent_members.assign(gaps.absent_members.begin(), gaps.absent_members.end());
  manifest_.partial = gaps.partial;
  Status status = end_block();
  if (status) status = end_segment();
  if (status) status = write_catalog(catalog);
  return status ? manifest_.write(folder_) : status;
}

Status Writer::end_block() {
  if (block_.empty()) return Ok{};
  if (!segment_) {
    Result<SegmentWriter> next =
        SegmentWriter::create(folder_, fmt::format("objects-{:06}.seg", manifest_.segments.size() + 1));
    if (!next) return next.error();
    segment_ = *std::move(next);
  }
  Status appended = segment_->append(block_);
  block_.clear();
  return appended;
}

Status Writer::end_segment() {
  if (!segment_) return Ok{};
  const Result<SegmentSeal> seal = segment_->finish();
  if (!seal) return seal.error();
  manifest_.segments.push_back(*seal);
  segment_.reset();
  return Ok{};
}

Status Writer::write_catalog(const Catalog& catalog) {
  Result<SegmentWriter> file = SegmentWriter::create(folder_, "catalog.seg");
  if (!file) return file.error();
  if (Status appended = file->append(codec::encode(catalog)); !appended) return appended;
  const Result<SegmentSeal> seal = file->finish();
  if (!seal) return seal.error();
  manifest_.catalog = *seal;
  return Ok{};
}

}  // namespace kindred::snapshot
