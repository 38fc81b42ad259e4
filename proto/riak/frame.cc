#include "proto/riak/frame.h"

#include <arpa/inet.h>

#include <algorithm>
#include <climits>
#include <cstring>

#include "proto/riak/core.pb.h"

namespace kindred::riak {
namespace {

constexpr std::size_t kLengthBytes = 4;

void append_header(std::string& out, Code code, std::size_t body_bytes) {
  const std::uint32_t length = htonl(static_cast<std::uint32_t>(body_bytes + 1));
  out.append(reinterpret_cast<const char*>(&length), kLengthBytes);
  out += static_cast<char>(code);
}

std::size_t length_at(const char* header) {
  std::uint32_t length = 0;
  std::memcpy(&length, header, kLengthBytes);
  return ntohl(length);
}

}  // namespace

void append_frame(std::string& out, Code code) { append_header(out, code, 0); }

void append_frame(std::string& out, Code code, const google::protobuf::MessageLite& body) {
  const std::size_t size = body.ByteSizeLong();
  if (size >= INT_MAX) return append_error(out, {ErrorCode::too_large, "a message cannot hold 2 GiB or more"}, false);
  append_header(out, code, size);
  out.resize(out.size() + size);
  body.SerializeWithCachedSizesToArray(reinterpret_cast<std::uint8_t*>(out.data() + out.size() - size));
}

// Checked in two steps because the library logs to stderr when it finds a required field missing.
bool parse(std::string_view body, google::protobuf::MessageLite& message) {
  return body.size() < INT_MAX && message.ParsePartialFromArray(body.data(), static_cast<int>(body.size())) &&
         message.IsInitialized();
}

void append_error(std::string& out, const Error& error, bool typed) {
  RpbErrorResp reply;
  reply.set_errmsg(error.message);
  reply.set_errcode(0);
  if (typed) reply.set_error_code(static_cast<std::uint32_t>(error.code));
  append_frame(out, Code::error_resp, reply);
}

Error parse_error(std::string_view body) {
  RpbErrorResp reply;
  if (!parse(body, reply)) return {ErrorCode::damaged, "the server sent a malformed error reply"};
  return {reply.has_error_code() ? static_cast<ErrorCode>(reply.error_code()) : ErrorCode::invalid, reply.errmsg()};
}

std::size_t FrameReader::claimed_bytes() const {
  return held_bytes() < kLengthBytes ? 0 : length_at(input_.unread().data());
}

Result<std::optional<Frame>> FrameReader::next() {
  const std::size_t dropped = std::min(to_drop_, input_.unread().size());
  to_drop_ -= dropped;
  input_.consume(dropped);
  const std::string_view bytes = input_.unread();
  if (bytes.size() < kLengthBytes) return std::optional<Frame>();

  const std::size_t length = length_at(bytes.data());
  if (length == 0 || length > max_frame_bytes_) {
    to_drop_ = kLengthBytes + length;
    if (length == 0) return Error{ErrorCode::invalid, "a frame of length 0 has no message code"};
    return Error{ErrorCode::too_large, "a frame of " + std::to_string(length) + " bytes is over the limit of " +
                                           std::to_string(max_frame_bytes_)};
  }
  if (bytes.size() < kLengthBytes + length) return std::optional<Frame>();
  input_.consume(kLengthBytes + length);
  return std::optional(Frame{static_cast<Code>(bytes[kLengthBytes]), bytes.substr(kLengthBytes + 1, length - 1)});
}

}  // namespace kindred::riak
