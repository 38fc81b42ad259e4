#pragma once

#include <cstdint>
#include <string_view>

namespace kindred::riak_import {

// A hash that is the same for equal vclocks, whichever of Riak's encodings they have and whatever the order of their
// entries, which depends on the replicas that answered. Bytes of any other form are hashed as they are.
[[nodiscard]] std::uint64_t fingerprint_of_vclock(std::string_view encoded);

}  // namespace kindred::riak_import
