#pragma once

#include "base/result.h"
#include "node/coordinator/requests.h"

namespace kindred {

class Service;

// Every write and delete that a client asks for goes through here, and no repair, replication or restore does.
//
// With a destination, the write is refused unmade if no job could be taken, and succeeds only once a job that tells of
// it is durable. The job comes second, so that no receiver hears of a write that was refused.
void write_announced(Service& service, const std::string& destination, WriteRequest write, Callback<WriteResult> done);

}  // namespace kindred
