#include "host/cores.h"

#include <sched.h>

#include <algorithm>
#include <fstream>
#include <string>

namespace kindred {
namespace {

// Version 2 of control groups has both numbers in one file. No limit is "max" there, and -1 in version 1.
std::optional<std::uint32_t> quota_in(const std::filesystem::path& group) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  std::ifstream(group / "cpu.max") >> quota >> period;
  std::ifstream(group / "cpu.cfs_quota_us") >> quota;
  std::ifstream(group / "cpu.cfs_period_us") >> period;
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<std::uint32_t>((quota + period - 1) / period);
}

}  // namespace

std::optional<std::uint32_t> cgroup_quota(const std::filesystem::path& root) {
  std::optional<std::uint32_t> least;
  std::ifstream groups(root / "proc/self/cgroup");
  // Each line is NUMBER:CONTROLLERS:PATH, and the controllers name the folder. Version 2 has none.
  for (std::string number, controllers, path;
       std::getline(groups, number, ':') && std::getline(groups, controllers, ':') && std::getline(groups, path);) {
    std::filesystem::path group = root / "sys/fs/cgroup" / controllers;
    for (const std::filesystem::path& part : std::filesystem::path(path)) {
      group /= part.relative_path();
      if (const auto quota = quota_in(group)) least = std::min(least.value_or(*quota), *quota);
    }
  }
  return least;
}

std::uint32_t allowed_cores() {
  cpu_set_t allowed{};
  ::sched_getaffinity(0, sizeof allowed, &allowed);
  const auto cores = static_cast<std::uint32_t>(std::max(CPU_COUNT(&allowed), 1));
  return std::min(cores, cgroup_quota().value_or(cores));
}

}  // namespace kindred
