#pragma once

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <optional>
#include <string_view>

#include "node/db/row_table.h"

namespace kindred {

// Small rows, packed into a ring that overwrites the oldest. A row costs about twenty bytes beside its own, so the
// rows of millions of keys fit. It takes memory only as it fills, and belongs to one thread.
class RowCache {
 public:
  explicit RowCache(std::uint64_t memory_bytes);

  // Empty if the cache does not know; it also knows of rows that do not exist. The value lasts until the next set().
  [[nodiscard]] std::optional<RowView> find(std::string_view row) const;
  void set(std::string_view row, RowView value);

 private:
  struct Head;
  struct Free {
    void operator()(void* memory) const { std::free(memory); }  // NOLINT(cppcoreguidelines-no-malloc)
  };

  // A slot holds a row's position in the ring, and 16 bits of the hash of its name. A row may use any of eight.
  [[nodiscard]] std::uint64_t* slots_for(std::uint64_t hash) const;
  [[nodiscard]] std::uint64_t* find_slot(std::string_view row, std::uint64_t hash) const;
  [[nodiscard]] char* bytes_at(std::uint64_t slot) const;

  std::uint64_t ring_bytes_;
  std::uint64_t slot_groups_;
  std::unique_ptr<char, Free> ring_;
  std::unique_ptr<std::uint64_t, Free> slots_;
  std::uint64_t end_;  // Positions only rise. Those more than the ring's size before this have been overwritten.
};

}  // namespace kindred
