#pragma once

#include "base/result.h"
#include "node/coordinator/requests.h"

namespace kindred {

class Service;

// Makes a client's write or delete in a bucket with `deliver_to`. Repair, replication and restore make no events.
//
// The write is refused unmade if no job could be taken, and succeeds only once a job that tells of
// it is durable. The job comes second, so that no receiver hears of a write that was refused.
void write_with_event(Service& service, const std::string& destination, WriteRequest write, Callback<WriteResult> done);

}  // namespace kindred
