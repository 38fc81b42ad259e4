#include "proto/codec.h"

namespace kindred::codec {

void Writer::varint(std::uint64_t number) { append_varint(out_, number); }

void Writer::write(std::string_view bytes) {
  // Room for what usually follows a value, so that a large one is not copied again for the sake of a few bytes.
  constexpr std::size_t kSlack = 128;
  if (out_.capacity() < out_.size() + bytes.size()) out_.reserve(out_.size() + bytes.size() + kSlack);
  varint(bytes.size());
  out_ += bytes;
}

// A record's length comes first but is known last. One byte is kept for it, and a longer one makes room.
std::size_t Writer::begin_record() {
  out_ += '\0';
  return out_.size();
}

void Writer::end_record(std::size_t start) {
  const std::size_t size = out_.size() - start;
  if (size < 0x80) {
    out_[start - 1] = static_cast<char>(size);
    return;
  }
  std::string length;
  Writer(length).varint(size);
  out_.replace(start - 1, 1, length);
}

bool Reader::varint(std::uint64_t& number) { return take_varint(rest_, number); }

bool Reader::read(std::string_view& bytes) {
  std::uint64_t size = 0;
  if (!varint(size) || size > rest_.size()) return false;
  bytes = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return true;
}

bool Reader::read(std::string& bytes) {
  std::string_view view;
  if (!read(view)) return false;
  bytes = view;
  return true;
}

}  // namespace kindred::codec
