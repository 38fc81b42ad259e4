#include "crdt/vtag.h"

#include <charconv>

namespace kindred {
namespace {

void append_base36(std::string& out, std::uint64_t number) {
  char digits[16];
  out.append(digits, std::to_chars(digits, std::end(digits), number, 36).ptr);
}

}  // namespace

std::string vtag_of(Dot dot) {
  std::string vtag;
  append_base36(vtag, static_cast<std::uint64_t>(dot.actor));
  vtag += 'X';
  append_base36(vtag, dot.counter);
  return vtag;
}

}  // namespace kindred
