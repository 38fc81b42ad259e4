#include "crdt/datatypes/hyperloglog.h"

#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <utility>

namespace kindred::datatypes {
namespace {

// x + the sum over k >= 1 of x^(2^k) * 2^(k-1), for x below 1.
double sigma(double x) {
  double sum = x;
  for (double weight = 1; x > 0; weight *= 2) {
    x *= x;
    sum += x * weight;
  }
  return sum;
}

}  // namespace

int HyperLogLog::precision() const { return std::countr_zero(registers.size()); }

void HyperLogLog::limit_precision(int limit) {
  const std::size_t size = std::size_t{1} << limit;
  if (registers.empty()) registers.resize(size);
  const int dropped = precision() - limit;
  if (dropped <= 0) return;

  // The bits that no longer choose a register become the first of those that give the rank.
  const std::vector<std::uint8_t> finer = std::exchange(registers, std::vector<std::uint8_t>(size));
  for (std::size_t index = 0; index < finer.size(); ++index) {
    if (finer[index] == 0) continue;
    const std::size_t bits = index & ((std::size_t{1} << dropped) - 1);
    const int rank = bits == 0 ? dropped + finer[index] : dropped + 1 - static_cast<int>(std::bit_width(bits));
    registers[index >> dropped] = std::max(registers[index >> dropped], static_cast<std::uint8_t>(rank));
  }
}

void HyperLogLog::add(std::string_view member) {
  const std::uint64_t hash = XXH3_64bits(member.data(), member.size());
  const int rank = std::min(std::countl_zero(hash << precision()) + 1, max_rank());
  std::uint8_t& held = registers[hash >> (64 - precision())];
  held = std::max(held, static_cast<std::uint8_t>(rank));
}

void HyperLogLog::merge(HyperLogLog other) {
  if (other.registers.empty()) return;
  limit_precision(other.precision());
  other.limit_precision(precision());
  for (std::size_t i = 0; i < registers.size(); ++i) registers[i] = std::max(registers[i], other.registers[i]);
}

// Otmar Ertl's estimator (arXiv:1702.01284), which needs no table of biases and no switch for small counts. Its
// correction for counts near 2^64 is left out.
std::int64_t HyperLogLog::estimate() const {
  const auto size = static_cast<double>(registers.size());
  double unused = 0;
  double sum = 0;
  for (const std::uint8_t rank : registers) {
    if (rank == 0) {
      ++unused;
    } else {
      sum += 1 / static_cast<double>(std::uint64_t{1} << rank);
    }
  }
  if (unused == size) return 0;
  constexpr double kLargest = 0x1p62;
  return std::llround(std::min(kLargest, size * size / (2 * std::numbers::ln2) / (sum + size * sigma(unused / size))));
}

}  // namespace kindred::datatypes
