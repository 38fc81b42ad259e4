#include "mdc_repl/http/uploads.h"

#include "proto/codec.h"

namespace kindred::snapshot {
namespace {

constexpr std::size_t kMostUploads = 16;
constexpr std::uint64_t kLargestUpload = std::uint64_t{4} << 30;  // More than nodes can send each other.

Error parts_missing() {
  return {ErrorCode::conflict, "parts of a large object are missing; --node must stay one running node"};
}

}  // namespace

Status Uploads::append(const UploadPart& part) {
  const std::lock_guard lock(mutex_);
  const auto held = bytes_.find(part.upload);
  if (part.offset > (held == bytes_.end() ? 0 : held->second.size())) return parts_missing();
  if (held == bytes_.end() && bytes_.size() == kMostUploads) {
    return Error{ErrorCode::overload, "too many large objects are being restored at once; try again in a minute"};
  }
  if (part.offset + part.bytes.size() > kLargestUpload) return Error{ErrorCode::too_large, "an object is over 4 GiB"};
  bytes_[part.upload].replace(part.offset, std::string::npos, part.bytes);
  return Ok{};
}

Result<WriteEntries> Uploads::decode(const WriteUpload& request) {
  const std::lock_guard lock(mutex_);
  const auto held = bytes_.find(request.upload);
  if (held == bytes_.end() || held->second.size() != request.bytes) return parts_missing();
  return codec::decode<WriteEntries>(held->second);
}

void Uploads::drop(std::uint64_t upload, std::uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  const auto held = bytes_.find(upload);
  if (held != bytes_.end() && held->second.size() <= bytes) bytes_.erase(held);
}

}  // namespace kindred::snapshot
