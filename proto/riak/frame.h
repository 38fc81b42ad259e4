#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/input_buffer.h"
#include "base/result.h"
#include "proto/riak/codes.h"

namespace google::protobuf {
class MessageLite;
}

// A frame is a 4-byte big-endian length, a code and a protobuf body. The length counts the code and the body.
namespace kindred::riak {

struct Frame {
  Code code{};
  std::string_view body;
};

void append_frame(std::string& out, Code code);
void append_frame(std::string& out, Code code, const google::protobuf::MessageLite& body);

// False if the body is malformed or lacks a required field.
[[nodiscard]] bool parse(std::string_view body, google::protobuf::MessageLite& message);

// An error frame. Only a typed one carries the ErrorCode.
void append_error(std::string& out, const Error& error, bool typed);

// What an error frame's body says. An untyped error is ErrorCode::invalid.
[[nodiscard]] Error parse_error(std::string_view body);

// Cuts a stream of bytes into frames. Its memory follows the bytes that came, never the length that they claim.
class FrameReader {
 public:
  explicit FrameReader(std::size_t max_frame_bytes) : max_frame_bytes_(max_frame_bytes) {}

  // Where the next bytes should be read to; never empty. It invalidates the frames given so far.
  [[nodiscard]] std::span<char> space() { return input_.space(); }
  void commit(std::size_t bytes_read) { input_.commit(bytes_read); }

  // Empty until a whole frame has come. A frame that is empty or too long is an error, given as soon as its length
  // is known. Its bytes are then dropped as they come, and the frames behind it can be read.
  Result<std::optional<Frame>> next();

  // Whether part of a frame has come, once next() has nothing more to give.
  [[nodiscard]] bool in_mid_frame() const { return !input_.unread().empty() || to_drop_ > 0; }

  // How many bytes have come and not been given out, and how long the first frame among them says that it is.
  [[nodiscard]] std::size_t held_bytes() const { return input_.unread().size(); }
  [[nodiscard]] std::size_t claimed_bytes() const;

 private:
  std::size_t max_frame_bytes_;
  InputBuffer input_;
  std::size_t to_drop_ = 0;
};

}  // namespace kindred::riak
