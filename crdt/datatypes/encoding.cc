#include "crdt/datatypes/encoding.h"

#include <algorithm>

#include "base/varint.h"

namespace kindred::datatypes {
namespace {

constexpr std::string_view kMagic = "KDT";
constexpr std::uint64_t kVersion = 1;
constexpr int kRankBits = 6;

class Encoder {
 public:
  explicit Encoder(const Value& value) : clock_(value.clock), out_(kMagic) {
    number(kVersion);
    number(static_cast<std::uint64_t>(value.kind));
    clock(value.clock);
    value.kind == Kind::hll ? sketch(value.sketch) : part(value.kind, value.root);
  }

  std::string take() && { return std::move(out_); }

 private:
  void number(std::uint64_t value) { append_varint(out_, value); }

  void text(std::string_view bytes) {
    number(bytes.size());
    out_ += bytes;
  }

  void clock(const VectorClock& clock) {
    number(clock.latest.size());
    for (const Dot dot : clock.latest) {
      number(static_cast<std::uint64_t>(dot.actor));
      number(dot.counter);
    }
  }

  void part(Kind kind, const Part& whole) {
    number(whole.marks.size());
    for (const Mark& mark : whole.marks) {
      number(std::ranges::lower_bound(clock_.latest, mark.dot) - clock_.latest.begin());
      number(mark.dot.counter);
      if (kind == Kind::counter || kind == Kind::reg) number(to_zigzag(mark.number));
      if (kind == Kind::reg) text(mark.text);
    }
    clock(whole.removed_ahead);
    if (kind == Kind::counter || kind == Kind::reg || kind == Kind::member) return;
    number(whole.parts.size());
    for (const auto& [field, inner] : whole.parts) {
      text(field.name);
      if (kind == Kind::map) number(static_cast<std::uint64_t>(field.kind));
      part(field.kind, inner);
    }
  }

  // Only the registers in use, each with the number of unused ones before it: a byte apiece once most are.
  void sketch(const HyperLogLog& sketch) {
    number(sketch.precision());
    std::uint64_t skipped = 0;
    for (const std::uint8_t rank : sketch.registers) {
      if (rank != 0) number(skipped << kRankBits | rank);
      skipped = rank == 0 ? skipped + 1 : 0;
    }
  }

  const VectorClock& clock_;
  std::string out_;
};

// Each step returns false if the bytes are malformed. Nothing is allocated ahead of the bytes that fill it.
class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : rest_(bytes) {}

  Result<Value> run() && {
    std::uint64_t version = 0;
    const Error malformed{ErrorCode::damaged, "its bytes are not in Kindred's encoding"};
    if (!rest_.starts_with(kMagic)) return malformed;
    rest_.remove_prefix(kMagic.size());
    if (!number(version) || version == 0) return malformed;
    if (version > kVersion) {
      return Error{ErrorCode::unsupported, "it has data type format " + std::to_string(version) +
                                               ", and this release reads format " + std::to_string(kVersion)};
    }
    if (!kind(value_.kind) || !clock(value_.clock) || !body() || !rest_.empty()) return malformed;
    return std::move(value_);
  }

 private:
  bool body() {
    if (value_.kind == Kind::hll) return sketch(value_.sketch);
    return stands_alone(value_.kind) && part(value_.kind, 0, value_.root);
  }

  bool number(std::uint64_t& value) { return take_varint(rest_, value); }

  bool kind(Kind& kind) {
    std::uint64_t code = 0;
    if (!number(code) || code == 0 || code > static_cast<std::uint64_t>(Kind::hll)) return false;
    kind = static_cast<Kind>(code);
    return true;
  }

  bool text(std::string& bytes) {
    std::uint64_t size = 0;
    if (!number(size) || size > rest_.size()) return false;
    bytes = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return true;
  }

  bool repeated(auto read_one) {
    std::uint64_t count = 0;
    if (!number(count)) return false;
    while (count > 0 && read_one()) --count;
    return count == 0;
  }

  bool clock(VectorClock& clock) {
    const auto entry = [&] {
      std::uint64_t actor = 0;
      std::uint64_t counter = 0;
      if (!number(actor) || !number(counter)) return false;
      clock.latest.push_back({ActorId{actor}, counter});
      return true;
    };
    return repeated(entry) && clock.well_formed();
  }

  bool mark(Kind kind, std::vector<Mark>& marks) {
    std::uint64_t actor_index = 0;
    std::uint64_t zigzag = 0;
    Mark mark;
    if (!number(actor_index) || actor_index >= value_.clock.latest.size() || !number(mark.dot.counter)) return false;
    const Dot latest = value_.clock.latest[actor_index];
    mark.dot.actor = latest.actor;
    if (mark.dot.counter == 0 || mark.dot > latest || (!marks.empty() && marks.back().dot >= mark.dot)) return false;
    if ((kind == Kind::counter || kind == Kind::reg) && !number(zigzag)) return false;
    if (kind == Kind::reg && !text(mark.text)) return false;
    mark.number = from_zigzag(zigzag);
    marks.push_back(std::move(mark));
    return true;
  }

  bool part(Kind whole_kind, std::uint32_t depth, Part& whole) {
    if (!repeated([&] { return mark(whole_kind, whole.marks); }) || !clock(whole.removed_ahead)) return false;
    if (whole_kind == Kind::counter || whole_kind == Kind::reg || whole_kind == Kind::member) return true;
    return repeated([&] {
      Field field{.kind = Kind::member};
      if (!text(field.name)) return false;
      if (whole_kind == Kind::map && (depth == kMaxDepth || !kind(field.kind) || !fits_in_map(field.kind)))
        return false;
      if (!whole.parts.empty() && whole.parts.rbegin()->first >= field) return false;
      const auto entry = whole.parts.try_emplace(whole.parts.end(), std::move(field));
      return part(entry->first.kind, depth + 1, entry->second);
    });
  }

  bool sketch(HyperLogLog& sketch) {
    std::uint64_t precision = 0;
    if (!number(precision) || precision < HyperLogLog::kMinPrecision || precision > HyperLogLog::kMaxPrecision) {
      return false;
    }
    sketch.limit_precision(static_cast<int>(precision));
    for (std::uint64_t index = 0; !rest_.empty(); ++index) {
      std::uint64_t entry = 0;
      if (!number(entry)) return false;
      index += entry >> kRankBits;
      const auto rank = static_cast<std::uint8_t>(entry % (1 << kRankBits));
      if (index >= sketch.registers.size() || rank == 0 || rank > sketch.max_rank()) return false;
      sketch.registers[index] = rank;
    }
    return true;
  }

  std::string_view rest_;
  Value value_;
};

}  // namespace

std::string encode(const Value& value) { return Encoder(value).take(); }

Result<Value> decode(std::string_view bytes) { return Decoder(bytes).run(); }

}  // namespace kindred::datatypes
