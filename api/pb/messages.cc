#include "api/pb/messages.h"

#include <fmt/core.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/message_lite.h>

#include "node/view/options.h"

namespace kindred::pb {
namespace {

// A field of two bytes can become an object of fifty. The bytes of strings are not in the arena, and do not count.
constexpr std::uint64_t kLargestArena = 32 * kMiB;
constexpr std::size_t kSliceBytes = 64 * kKiB;

// Feeds the parser a slice at a time, for as long as what it has built stays small.
class ArenaLimitedInput final : public google::protobuf::io::ZeroCopyInputStream {
 public:
  ArenaLimitedInput(std::string_view bytes, const google::protobuf::Arena& arena)
      : slices_(bytes.data(), static_cast<int>(bytes.size()), kSliceBytes), arena_(arena) {}

  [[nodiscard]] bool over_budget() const { return arena_.SpaceAllocated() > kLargestArena; }

  bool Next(const void** data, int* size) override { return !over_budget() && slices_.Next(data, size); }
  void BackUp(int count) override { slices_.BackUp(count); }
  bool Skip(int count) override { return slices_.Skip(count); }
  [[nodiscard]] std::int64_t ByteCount() const override { return slices_.ByteCount(); }

 private:
  google::protobuf::io::ArrayInputStream slices_;
  const google::protobuf::Arena& arena_;
};

Error malformed(const google::protobuf::MessageLite& message) {
  const std::string name = message.GetTypeName();
  return {ErrorCode::invalid, fmt::format("the request is no {}: it is malformed, or lacks a required field",
                                          name.substr(name.rfind('.') + 1))};
}

}  // namespace

Status parse_request(std::string_view body, google::protobuf::MessageLite& message) {
  if (body.size() <= kSliceBytes) return riak::parse(body, message) ? Status(Ok{}) : malformed(message);
  ArenaLimitedInput input(body, *message.GetArena());
  const bool parsed = message.ParsePartialFromBoundedZeroCopyStream(&input, static_cast<int>(body.size()));
  if (input.over_budget()) return Error{ErrorCode::too_large, "the request has too many fields; send less at once"};
  return parsed && message.IsInitialized() ? Status(Ok{}) : malformed(message);
}

}  // namespace kindred::pb
