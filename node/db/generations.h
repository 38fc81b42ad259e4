#pragma once

#include <cstdint>
#include <string>

#include "node/runtime/host.h"

namespace kindred {

// The folders NAME.1, NAME.2 and so on in a data folder. The highest is in use. Setting one aside is starting the
// next, which needs no rename of a database that may still be open. Only the last one set aside is kept.
class Generations {
 public:
  Generations(leveldb::Env& files, std::string data_dir, std::string name);

  [[nodiscard]] std::uint32_t current() const { return current_; }
  [[nodiscard]] std::string path() const { return path_of(current_); }

  void set_aside();

 private:
  [[nodiscard]] std::string path_of(std::uint32_t generation) const;

  leveldb::Env& files_;
  std::string data_dir_;
  std::string prefix_;
  std::uint32_t current_ = 1;
};

}  // namespace kindred
