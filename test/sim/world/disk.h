#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "test/sim/world/scheduler.h"

namespace kindred::sim {

// One machine's files, in memory, and what can go wrong with them. Changes to folders are durable at once, as in a
// journalling file system. A file's bytes are durable only once that file is synced.
class Disk {
 public:
  struct File {
    std::string bytes;
    std::size_t flushed = 0;  // This many outlive the process,
    std::size_t synced = 0;   // and this many a power cut.
    bool damaged = false;
  };

  // A copy of everything, as a backup of the volume would be.
  struct Image {
    std::map<std::string, File> files;
    std::set<std::string> folders;
  };

  static constexpr std::uint64_t kCapacity = std::uint64_t{1} << 34;

  explicit Disk(Scheduler& scheduler) : scheduler_(scheduler) {}

  [[nodiscard]] Image image() const;
  [[nodiscard]] std::uint64_t used_bytes() const;
  [[nodiscard]] std::uint64_t free_bytes() const { return free_bytes_; }

  // The names of the files that are not empty and end in `suffix`.
  [[nodiscard]] std::vector<std::string> files_ending(std::string_view suffix) const;

  // These four are for a disk that no process is using.
  void restore(const Image& image);
  void wipe() { restore({}); }
  void lose_unflushed();
  void lose_unsynced();  // Of each file, a random part of what was not synced stays.

  // Each at a random place. The file must not be empty.
  void flip_bit(const std::string& name);
  void truncate(const std::string& name);

  // Whether a file that was flipped or truncated is still there.
  [[nodiscard]] bool has_damage() const;

  // What is written uses this up. Removing files gives none back, as if another program took the space.
  void set_free_bytes(std::uint64_t bytes) { free_bytes_ = bytes; }

  // While it lies, a sync succeeds and does nothing.
  void set_lying(bool lying) { lying_ = lying; }

  // Lets `skip` changes through and fails the next one.
  void fail_change(std::size_t skip) { fail_in_ = skip; }

  // Lets `skip` changes through, then calls `halted` and fails every change until mend().
  void halt(std::size_t skip, Task halted);
  void halt_now() { halted_ = true; }

  // Ends a halt, and forgets a halt or failure that has not come yet.
  void mend();

 private:
  friend class DiskEnv;

  // Counts one change. False if it must fail.
  [[nodiscard]] bool admit_change();

  Scheduler& scheduler_;
  std::map<std::string, std::shared_ptr<File>> files_;  // An open file outlives its name.
  std::set<std::string> folders_;
  std::uint64_t free_bytes_ = kCapacity;
  bool lying_ = false;
  bool halted_ = false;
  std::optional<std::size_t> fail_in_;
  Task on_halt_;  // If set, the failure that is coming is a halt.
};

}  // namespace kindred::sim
