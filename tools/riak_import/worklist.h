#pragma once

#include <cstdint>
#include <fstream>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "ring/key.h"

namespace kindred::riak_import {

struct Batch {
  BucketId bucket;
  std::vector<std::string> keys;
};

struct Tally {
  std::uint64_t done = 0;
  std::uint64_t changed = 0;
  std::uint64_t failed = 0;

  void add(const Tally& other);
};

// The keys that one pass is to visit, in a file, with how far it has got. A listing is costly in Riak, has no order
// and cannot be resumed, so it is taken once and kept. take() and finish() may be called from any thread.
//
// The file's first line has the format, the offset of the first batch that is not finished, the number of keys and
// the tally. Each other line is a batch, encoded and in base64.
class Worklist {
 public:
  using Lister = std::function<Status(const std::function<Status(Batch)>& add)>;

  struct Ticket {
    Batch batch;
    std::uint64_t start = 0;
    std::uint64_t end = 0;
  };

  explicit Worklist(std::string path) : path_(std::move(path)) {}

  // Goes on with the file if there is one, and otherwise has `list` fill it. Gives whether it went on.
  Result<bool> open(const Lister& list);

  // Empty once every batch has been given out.
  Result<std::optional<Ticket>> take();

  // Gives the tally of all the batches before the first that is unfinished.
  Result<Tally> finish(const Ticket& ticket, const Tally& tally);

  [[nodiscard]] std::uint64_t key_count() const { return key_count_; }
  [[nodiscard]] Tally tally() const { return tally_; }

  // Once every batch is finished. It checks that no key was missed, and removes the file.
  Status close();

 private:
  struct Finished {
    std::uint64_t end = 0;
    Tally tally;
  };

  Status fill(const Lister& list);
  [[nodiscard]] std::string first_line() const;
  [[nodiscard]] Error damaged() const;
  [[nodiscard]] Error unwritable() const;

  std::string path_;
  std::mutex mutex_;
  std::fstream file_;
  std::uint64_t key_count_ = 0;
  std::uint64_t given_to_ = 0;
  std::uint64_t finished_to_ = 0;
  Tally tally_;
  std::map<std::uint64_t, Finished> finished_early_;
};

}  // namespace kindred::riak_import
