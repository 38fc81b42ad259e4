#pragma once

#include "base/json.h"
#include "delivery/admin.h"

// What /admin/deliveries gives. Scripts read these, so members are only ever added. A duration is in
// seconds, and a time in microseconds since 1970.
namespace kindred::delivery {

[[nodiscard]] Json to_json(const DestinationStatus& status);
[[nodiscard]] Json to_json(const Statuses& all);
[[nodiscard]] Json to_json(JobId id, const Trail& trail);
[[nodiscard]] Json to_json(const ArchivedJob& archived, bool with_payload);

}  // namespace kindred::delivery
