#include "proto/codec.h"

namespace kindred::codec {

bool Reader::long_varint(std::uint64_t& number) { return take_varint(rest_, number); }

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

bool Reader::read(SharedBytes& bytes) {
  std::string_view view;
  if (!read(view)) return false;
  bytes = buffer_ != nullptr ? buffer_->share(view) : SharedBytes(std::string(view));
  return true;
}

}  // namespace kindred::codec
