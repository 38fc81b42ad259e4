#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

namespace kindred {

// How many cores this process can keep busy, by its affinity and the quotas of its control groups. At least one.
[[nodiscard]] std::uint32_t allowed_cores();

// The least of those quotas, in cores and rounded up. `root` holds proc/ and sys/.
[[nodiscard]] std::optional<std::uint32_t> cgroup_quota(const std::filesystem::path& root = "/");

}  // namespace kindred
