#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "test/sim/world/disk_file.h"
#include "test/sim/world/scheduler.h"

namespace kindred::sim {

// One machine's files, in memory, and what can go wrong with them. A file's bytes are durable only once that file is
// synced. The name of a file that Files::open() has opened is durable only once its folder is synced. Other changes to
// folders are durable at once.
class Disk {
 public:
  // A copy of everything, as a backup of the volume would be.
  struct Image {
    std::map<std::string, DiskFile> files;
    std::set<std::string> folders;
  };

  struct Range {
    std::size_t first = 0;
    std::size_t end = 0;
  };

  struct Span {
    Duration first;
    Duration end;
  };

  static constexpr std::uint64_t kCapacity = std::uint64_t{1} << 34;

  explicit Disk(Scheduler& scheduler) : scheduler_(scheduler) {}

  [[nodiscard]] Image image() const;
  [[nodiscard]] std::uint64_t used_bytes() const;
  [[nodiscard]] std::uint64_t free_bytes() const { return free_bytes_; }
  [[nodiscard]] const std::string& bytes_of(const std::string& name) const { return files_.at(name)->bytes; }

  // The names of the files that are not empty and end in `suffix`, or that hold `text`.
  [[nodiscard]] std::vector<std::string> files_ending(std::string_view suffix) const;
  [[nodiscard]] std::vector<std::string> files_holding(std::string_view text) const;

  // These four are for a disk that no process is using.
  void restore(const Image& image);
  void wipe() { restore({}); }
  void lose_unflushed();
  void lose_unsynced();  // As a power cut does.

  // For each power cut, the time from the oldest write to a log of commits that it found unsynced.
  [[nodiscard]] const std::vector<Span>& power_cuts() const { return power_cuts_; }

  // Each harms a random place, short of the zeros that the file may end in, and says which. It must not be empty.
  Range flip_bit(const std::string& name);
  Range zero_sector(const std::string& name);
  Range spoil_sector(const std::string& name);  // Reading it fails until it is written again.
  Range truncate(const std::string& name);

  Range flip_bit_at(const std::string& name, std::size_t offset);

  // Flips a bit wherever a file holds `text`, and gives the number of such places.
  std::size_t flip_bit_in(std::string_view text);

  // Whether a file that was harmed by one of those, or by a sync that lied, is still there.
  [[nodiscard]] bool has_damage() const;

  // Whether that was ever so, or the disk was ever restored or wiped.
  [[nodiscard]] bool was_harmed() const { return was_harmed_; }

  // New bytes use this up, and overwriting does not. Removing or cutting a file gives its space back, unless another
  // program takes whatever is freed.
  enum class Freed { comes_back, is_taken };
  void set_free_bytes(std::uint64_t bytes, Freed freed = Freed::comes_back);

  // How many of the reads that must not wait find that their bytes are not in memory.
  void set_miss_percent(unsigned percent) { miss_percent_ = percent; }

  // While it lies, a sync succeeds and does nothing.
  void set_lying(bool lying) {
    lying_ = lying;
    was_harmed_ |= lying;
  }

  // Each write, sync, creation, renaming and removal is one change.
  [[nodiscard]] std::uint64_t changes_made() const { return changes_made_; }

  // Lets `skip` changes through and fails the next one.
  void fail_change(std::size_t skip) { fail_in_ = skip; }

  // Lets `skip` changes through, then calls `halted` and fails every change until mend().
  void halt(std::size_t skip, Task halted);
  void halt_now() { halted_ = true; }

  // Ends a halt, and forgets a halt or failure that has not come yet.
  void mend();

 private:
  friend class DiskEnv;
  using FilePointer = std::shared_ptr<DiskFile>;

  // A creation has no `from`, and a removal no `to`.
  struct NameChange {
    std::string from;
    std::string to;
    FilePointer file;
    FilePointer replaced;
  };

  // Counts one change. False if it must fail.
  [[nodiscard]] bool admit_change();

  // Gives the number of bytes that there was space for.
  std::size_t write(DiskFile& file, std::size_t offset, std::string_view data);
  void resize(DiskFile& file, std::size_t size);
  [[nodiscard]] bool sync(DiskFile& file);
  void give_back(std::uint64_t bytes);

  void change_name(const std::string& from, const std::string& to, FilePointer file);
  void sync_names_in(const std::string& folder);
  void undo_some_name_changes();

  // Marks the file as damaged, and chooses where.
  std::size_t place_to_harm(DiskFile& file);

  Scheduler& scheduler_;
  std::map<std::string, FilePointer> files_;  // An open file outlives its name.
  std::set<std::string> folders_;
  std::vector<NameChange> unsynced_names_;
  std::vector<Span> power_cuts_;
  std::uint64_t free_bytes_ = kCapacity;
  Freed freed_ = Freed::comes_back;
  unsigned miss_percent_ = 0;
  bool was_harmed_ = false;
  bool lying_ = false;
  bool halted_ = false;
  std::uint64_t changes_made_ = 0;
  std::optional<std::size_t> fail_in_;
  Task on_halt_;  // If set, the failure that is coming is a halt.
};

// All of `path` before its last slash.
inline std::string folder_of(const std::string& path) { return path.substr(0, path.rfind('/')); }

}  // namespace kindred::sim
