#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "crdt/object.h"
#include "node/runtime/files.h"
#include "ring/key.h"

// The files of a data folder's quarantine, as docs/formats.md describes them.
namespace kindred {

struct QuarantinedCopy {
  enum class Reason : std::uint8_t { may_have_been_deleted, unknown_cluster };

  ObjectKey key;
  Object object;
  Reason reason = Reason::may_have_been_deleted;

  [[nodiscard]] bool well_formed() const { return !object.siblings.empty() && reason <= Reason::unknown_cluster; }
};

// What one file holds.
struct QuarantineBatch {
  std::vector<QuarantinedCopy> copies;
  std::uint64_t unreadable = 0;  // How many more it held before it was damaged.
};

[[nodiscard]] std::string encode_quarantine(const std::vector<QuarantinedCopy>& copies);

// Stops at the first copy that is damaged.
[[nodiscard]] std::vector<QuarantinedCopy> decode_quarantine(std::string_view bytes);

// One shard's files. A file never changes, and its name says how many copies it holds. Every call but copies_in()
// blocks.
class QuarantineFiles {
 public:
  QuarantineFiles(Files& files, std::string data_dir, std::uint32_t shard, std::uint32_t store_count);

  [[nodiscard]] static std::uint64_t copies_in(const std::string& name);

  [[nodiscard]] std::vector<std::string> list() const;
  Result<QuarantineBatch> read(const std::string& name) const;

  // Gives the name, which is the same for the same copies, once the file is fsynced.
  Result<std::string> write(const QuarantineBatch& batch) const;

  Status remove(const std::string& name) const;

 private:
  Files& files_;
  std::string data_dir_;
  std::string folder_;
  std::uint32_t shard_;
  std::uint32_t store_count_;
};

}  // namespace kindred
