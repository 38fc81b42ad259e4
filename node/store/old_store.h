#pragma once

#include <memory>
#include <string>
#include <vector>

#include "crdt/object.h"
#include "node/store/store_state.h"
#include "ring/key.h"

namespace kindred {

class Files;
struct Recovered;

struct OldCopy {
  ObjectKey key;
  Object object;  // A sibling whose value cannot be read is marked as lost.
};

struct OldPage {
  std::vector<OldCopy> copies;
  std::string next;  // Empty after the last page.
};

// A store that was set aside, by this release or an earlier one, opened to be salvaged. Every call blocks.
class OldStore {
 public:
  // Reads every row, and rebuilds the index first if that finds damage.
  static Result<std::unique_ptr<OldStore>> open(Files& files, const std::string& path, std::uint64_t memory_bytes);
  ~OldStore();

  // If it could not be read, the owner and epoch are zero and every arc is doubtful.
  [[nodiscard]] const StoreState& state() const { return state_; }

  // About this many bytes of copies, tombstones included. `position` is empty for the first page.
  Result<OldPage> read(const std::string& position, std::uint64_t bytes);

 private:
  explicit OldStore(std::unique_ptr<Recovered> database);

  std::unique_ptr<Recovered> database_;
  StoreState state_;
};

}  // namespace kindred
