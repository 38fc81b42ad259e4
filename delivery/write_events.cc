#include "delivery/write_events.h"

#include "delivery/payloads.h"
#include "delivery/submit.h"
#include "node/coordinator/coordinator.h"
#include "node/runtime/async.h"
#include "node/service/service.h"

namespace kindred {
namespace {

void write_then_submit(Service& service, WriteRequest write, const std::string& destination,
                       const Callback<WriteResult>& done) {
  ShardContext& shard = service.shard();
  delivery::Submission submission{destination, delivery::job_for(write, shard.latest_time()), "",
                                  delivery::Origin::write};
  auto announce = [&shard, submission = std::move(submission), done](WriteResult written) mutable {
    auto answer = [written = std::move(written), done](const Result<delivery::Receipt>& receipt) mutable {
      if (receipt) return done(std::move(written));
      done(Error{ErrorCode::outcome_unknown,
                 "the write was made, but its destination may never hear of it: " + receipt.error().message});
    };
    delivery::submit(shard, std::move(submission), std::move(answer));
  };
  service.coordinator().write(std::move(write), on_success<WriteResult>(done, std::move(announce)));
}

}  // namespace

void write_with_event(Service& service, const std::string& destination, WriteRequest write,
                      Callback<WriteResult> done) {
  const std::string source = delivery::source_for(write.key.bucket);
  auto proceed = [&service, destination, write = std::move(write), done = std::move(done)](const Status& room) mutable {
    if (room) return write_then_submit(service, std::move(write), destination, done);
    // To a client, "not found" would be about the key.
    const ErrorCode code = room.error().code == ErrorCode::not_found ? ErrorCode::unavailable : room.error().code;
    done(Error{code, fmt::format("{} takes no write that it cannot make a job of: {}", describe(write.key.bucket),
                                 room.error().message)});
  };
  delivery::check_room(service.shard(), destination, source, std::move(proceed));
}

}  // namespace kindred
