#include "crdt/chat/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <memory>
#include <new>

namespace kindred::chat {
namespace {

constexpr int kGzipWindow = MAX_WBITS + 16;
constexpr int kMemoryLevel = 6;  // Short blocks, so that the stamps get a code table of their own.
constexpr std::size_t kUsualRatio = 8;

z_stream stream_over(std::string_view input) {
  z_stream stream{};
  stream.next_in = reinterpret_cast<const Bytef*>(input.data());
  stream.avail_in = static_cast<uInt>(input.size());
  return stream;
}

void write_into(z_stream& stream, std::string& output, std::size_t from) {
  stream.next_out = reinterpret_cast<Bytef*>(output.data() + from);
  stream.avail_out = static_cast<uInt>(output.size() - from);
}

}  // namespace

std::string gzip(std::string_view text) {
  z_stream stream = stream_over(text);
  // Ids and times are random digits, in which short matches cost more than they save. Z_FILTERED passes them over.
  if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, kGzipWindow, kMemoryLevel, Z_FILTERED) != Z_OK) {
    throw std::bad_alloc();
  }
  const std::unique_ptr<z_stream, decltype(&deflateEnd)> end(&stream, deflateEnd);
  std::string bytes(deflateBound(&stream, text.size()), '\0');
  write_into(stream, bytes, 0);
  deflate(&stream, Z_FINISH);  // Cannot fail with deflateBound() bytes of room.
  bytes.resize(stream.total_out);
  return bytes;
}

Result<std::string> gunzip(std::string_view bytes, std::size_t max_bytes) {
  z_stream stream = stream_over(bytes);
  if (inflateInit2(&stream, kGzipWindow) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> end(&stream, inflateEnd);
  std::string text;
  std::size_t size = 0;
  for (;;) {
    if (size == text.size()) text.resize(std::min(max_bytes + 1, std::max(2 * size, kUsualRatio * bytes.size() + 1)));
    write_into(stream, text, size);
    const int outcome = inflate(&stream, Z_NO_FLUSH);
    size = text.size() - stream.avail_out;
    if (size > max_bytes) {
      return Error{ErrorCode::too_large, "it unzips to more than the limit of " + std::to_string(max_bytes) + " bytes"};
    }
    if (outcome == Z_STREAM_END) {
      if (stream.avail_in == 0) break;
      inflateReset(&stream);  // A gzip file may be several, one after another.
    } else if (outcome != Z_OK) {
      const std::string cause = stream.msg != nullptr ? stream.msg : "it ends too early";
      return Error{ErrorCode::damaged, "it is not sound gzip data (" + cause + ")"};
    }
  }
  text.resize(size);
  return text;
}

}  // namespace kindred::chat
