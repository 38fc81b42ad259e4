#pragma once

#include <deque>
#include <map>

#include "delivery/messages.h"

namespace kindred::delivery {

// Gathers the jobs that a shard is given into batches for their drivers. While one batch is being stored the next
// fills, so a lone job waits for nothing and a busy cluster pays one write for dozens.
//
// Ids are given here. A job whose driver dies is offered to the next under the same id, so that if both stored it the
// receiver sees a duplicate and not two jobs.
class Intake {
 public:
  explicit Intake(ShardContext& shard) : shard_(shard) {}

  void submit(Submission submission, Callback<Receipt> done);

 private:
  struct Waiting {
    Offer offer;
    Instant deadline;
    Duration back_off{};
    std::size_t bytes = 0;
    Callback<Receipt> done;
  };
  struct Pending {
    std::deque<Waiting> waiting;
    std::size_t bytes = 0;
    std::size_t batches_out = 0;
    bool posted = false;
  };

  void put(const std::string& destination, Waiting waiting);
  void send_what_is_due(const std::string& destination);
  void send_batch(const std::string& destination, Pending& pending);
  void handle_verdict(const std::string& destination, Waiting waiting, const Result<Verdict>& verdict);

  ShardContext& shard_;
  std::map<std::string, Pending> pending_;  // Only those that are in use.
  std::size_t jobs_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace kindred::delivery
