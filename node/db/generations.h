#pragma once

#include <cstdint>
#include <string>

#include "node/runtime/host.h"

namespace kindred {

// The folders NAME.1, NAME.2 and so on in a data folder. The highest is in use. Setting one aside is starting the
// next, which needs no rename of a database that may still be open.
class Generations {
 public:
  Generations(leveldb::Env& files, std::string data_dir, std::string name);

  [[nodiscard]] std::uint32_t current() const { return current_; }
  [[nodiscard]] std::string path() const { return path_of(current_); }
  [[nodiscard]] std::string path_of(std::uint32_t generation) const;

  // It deletes nothing.
  void set_aside() { ++current_; }

  // Deletes the generation before the one in use.
  void remove_previous();

 private:
  leveldb::Env& files_;
  std::string data_dir_;
  std::string prefix_;
  std::uint32_t current_ = 1;
};

}  // namespace kindred
