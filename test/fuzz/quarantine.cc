// The files of a quarantine.
#include "node/salvage/quarantine_files.h"
#include "proto/codec.h"
#include "test/fuzz/target.h"

namespace kindred::fuzz {
namespace {

void test_quarantine(std::string_view input) {
  for (const QuarantinedCopy& copy : decode_quarantine(input)) require(copy.well_formed(), "a copy has a sibling");

  // The fuzzer would never guess a checksum, so the input is also tried as the body of a record.
  const Result<QuarantinedCopy> copy = codec::decode<QuarantinedCopy>(input);
  if (!copy) return;
  const std::vector<QuarantinedCopy> again = decode_quarantine(encode_quarantine({*copy}));
  require(again.size() == 1 && again[0].key == copy->key && again[0].object == copy->object, "a file keeps its copy");
}

Seeds quarantine_seeds() {
  const QuarantinedCopy copy{sample_key(), sample_object()};
  return {encode_quarantine({copy, copy}), codec::encode(copy)};
}

}  // namespace

const Target kQuarantine{"quarantine", quarantine_seeds, test_quarantine};

}  // namespace kindred::fuzz
