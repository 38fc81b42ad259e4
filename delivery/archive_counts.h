#pragma once

#include "delivery/admin.h"

namespace kindred::delivery {

// Sets each destination's `in_archive`. It asks the store, since a driver knows neither what earlier ones archived nor
// what has been replayed. Status must answer while the store cannot, so this gives up after a second, and never fails.
// `store` may be any destination's.
Async<Statuses> count_archives(const JobStore& store, Statuses destinations);

}  // namespace kindred::delivery
