#include "host/cores.h"

#include <unistd.h>

#include <catch2/catch.hpp>
#include <fstream>
#include <map>

namespace kindred {
namespace {

std::optional<std::uint32_t> quota_with(const std::map<std::string, std::string>& files) {
  const auto root = std::filesystem::temp_directory_path() / ("kindred-cores-" + std::to_string(::getpid()));
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  }
  const std::optional<std::uint32_t> quota = cgroup_quota(root);
  std::filesystem::remove_all(root);
  return quota;
}

TEST_CASE("the least quota of a control group and those above it counts, rounded up") {
  CHECK(quota_with({{"proc/self/cgroup", "0::/pods/one\n"},
                    {"sys/fs/cgroup/pods/cpu.max", "250000 100000\n"},
                    {"sys/fs/cgroup/pods/one/cpu.max", "800000 100000\n"}}) == 3);
  CHECK(quota_with({{"proc/self/cgroup", "0::/\n"}, {"sys/fs/cgroup/cpu.max", "50000 100000\n"}}) == 1);
}

TEST_CASE("a container that sees only its own control group of version 1 finds its quota") {
  CHECK(quota_with({{"proc/self/cgroup", "5:memory:/docker/a\n4:cpu,cpuacct:/docker/a\n"},
                    {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "400000\n"},
                    {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n"}}) == 4);
}

TEST_CASE("a control group without a limit gives no quota") {
  CHECK_FALSE(quota_with({}));
  CHECK_FALSE(quota_with({{"proc/self/cgroup", "1:cpu:/\n0::/\n"},
                          {"sys/fs/cgroup/cpu.max", "max 100000\n"},
                          {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n"},
                          {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"}}));
}

}  // namespace
}  // namespace kindred
