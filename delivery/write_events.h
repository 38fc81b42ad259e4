#pragma once

#include "base/result.h"
#include "node/coordinator/requests.h"

namespace kindred {

class Service;

// Makes a client's write or delete in a bucket with `deliver_to`. Repair, replication and restore make no events.
//
// If the destination would refuse a job, nothing is written. Otherwise the write succeeds once its event's job is
// durable. The job is stored after the write, so that no receiver hears of a write that failed.
void write_with_event(Service& service, const std::string& destination, WriteRequest write, Callback<WriteResult> done);

}  // namespace kindred
