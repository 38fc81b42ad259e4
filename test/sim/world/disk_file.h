#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "test/sim/world/random.h"

namespace kindred::sim {

// One file: what a read sees, and what the disk itself holds wherever that differs.
class DiskFile {
 public:
  static constexpr std::size_t kPageBytes = 512;

  void write(std::size_t offset, std::string_view data);
  void resize(std::size_t size);
  void sync();

  // As Linux does, it may give up on pages. They stay readable, and reach the disk only if they are written again.
  void fail_sync(Random& random);

  // A change of size that was not synced may hold or not. Each page that was not synced is left old, new or torn, or
  // with zeros or garbage in the bytes that had changed.
  void cut_power(Random& random);

  // Takes `bytes` to be what the disk holds.
  void settle();

  [[nodiscard]] bool is_synced() const { return unsynced_.empty() && synced_size_ == bytes.size(); }

  // The page cannot be read until it is written to.
  void spoil_page(std::size_t page) { bad_pages_.insert(page); }
  [[nodiscard]] bool is_readable(std::size_t offset, std::size_t size) const;

  std::string bytes;
  std::size_t unflushed = 0;  // This many at the end are still in a buffer of the process.
  std::size_t allocated = 0;  // The space that it takes. Zeros that only resize() has added take none.
  Duration unsynced_since{};  // Meaningless while it is synced.
  bool damaged = false;
  bool needs_folder_sync = false;  // A change of its name is durable only once its folder is synced.

 private:
  struct Page {
    std::string on_disk;    // Shorter than a page where the file on the disk ends.
    bool given_up = false;  // No sync will write it.
  };

  // Called before bytes in this range change.
  void note_change(std::size_t first, std::size_t end);
  void leave_page(std::size_t start, const Page& page, std::size_t written_size, unsigned fate, Random& random);

  std::size_t synced_size_ = 0;
  std::map<std::size_t, Page> unsynced_;
  std::set<std::size_t> bad_pages_;
};

}  // namespace kindred::sim
