#include "node/service/batches.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "node/runtime/async.h"
#include "node/service/service.h"

namespace kindred {
namespace {

constexpr std::size_t kBatchPageBytes = 2 * kMiB;
constexpr std::size_t kFirstReadsOfBatch = 16;  // They show how large the values are.
constexpr std::size_t kMostReadsOfBatch = 128;  // At once.
constexpr std::size_t kMostWritesOfBatch = 64;

// A batch that has been checked, and its deadline.
class RunningBatch {
 public:
  static Result<RunningBatch> start(Service& service, Batch batch, std::size_t keys) {
    if (keys > kMostKeysInBatch) {
      return Error{ErrorCode::too_large,
                   fmt::format("a batch may have at most {} keys; send the rest in another", kMostKeysInBatch)};
    }
    const Result<BucketRules> rules = service.rules_for(batch.bucket);
    if (!rules) return rules.error();
    const Result<ReadRequest> read = plan_read({}, *rules, batch.options);
    if (!read) return read.error();
    if (const Result<WriteRequest> write = plan_write({}, Put{}, *rules, batch.options); !write) return write.error();
    return RunningBatch(service, std::move(batch), read->timeout);
  }

  [[nodiscard]] Service& service() const { return *service_; }
  [[nodiscard]] const BucketId& bucket() const { return batch_.bucket; }

  // For the next key, with the time that is left.
  [[nodiscard]] Result<RequestOptions> options() const {
    RequestOptions options = batch_.options;
    options.timeout = deadline_ - service_->shard().loop.now();
    if (options.timeout > Duration::zero()) return options;
    return Error{ErrorCode::timeout, "timeout"};
  }

 private:
  RunningBatch(Service& service, Batch batch, Duration timeout)
      : service_(&service), batch_(std::move(batch)), deadline_(service.shard().loop.now() + timeout) {}

  Service* service_;
  Batch batch_;
  Instant deadline_;
};

// Reads the keys in waves, each of which is one page. An object that would overfill its page is let go and read again.
class BatchReader : public std::enable_shared_from_this<BatchReader> {
 public:
  BatchReader(RunningBatch batch, std::vector<std::string> keys) : batch_(std::move(batch)), keys_(std::move(keys)) {}

  void read_page(Callback<Page<KeyRead>> done) {
    wave_.assign(std::min(width_, keys_.size() - next_), std::nullopt);
    bytes_ = 0;
    for_each_index(wave_.size(), wave_.size(), std::bind_front(&BatchReader::read_one, shared_from_this()),
                   [self = shared_from_this(), done = std::move(done)](const Status&) { done(self->take_page()); });
  }

 private:
  void read_one(std::size_t index, const Callback<Ok>& ended) {
    const auto keep = [self = shared_from_this(), index, ended](Result<GetReply> reply) {
      KeyRead read{self->keys_[self->next_ + index],
                   reply ? Result<ShownObject>(std::move(reply->object)) : reply.error(), reply && reply->partial};
      if (index == 0 || self->bytes_ + read.size() <= kBatchPageBytes) {
        self->bytes_ += read.size();
        self->wave_[index] = std::move(read);
      }
      ended(Ok{});
    };
    const Result<RequestOptions> options = batch_.options();
    if (!options) return keep(options.error());
    get_object(batch_.service(), {{batch_.bucket(), keys_[next_ + index]}, *options}, keep);
  }

  Page<KeyRead> take_page() {
    Page<KeyRead> page;
    for (std::optional<KeyRead>& read : wave_) {
      if (!read) break;
      page.items.push_back(*std::move(read));
    }
    const std::size_t kept = page.items.size();
    const std::size_t fitting = kept < wave_.size() ? kept : kept * kBatchPageBytes / (2 * bytes_ + 1);
    width_ = std::clamp<std::size_t>(fitting, 1, kMostReadsOfBatch);
    wave_.clear();
    next_ += kept;
    page.last = next_ == keys_.size();
    return page;
  }

  RunningBatch batch_;
  std::vector<std::string> keys_;
  std::size_t next_ = 0;
  std::size_t width_ = kFirstReadsOfBatch;
  std::vector<std::optional<KeyRead>> wave_;
  std::size_t bytes_ = 0;  // That the wave holds.
};

std::string key_in(const PutRequest& put) { return put.key.value_or(""); }
std::string key_in(const DeleteRequest& deletion) { return deletion.key.name; }

void write_one(const RunningBatch& batch, PutRequest put, const Callback<Ok>& done) {
  put.bucket = batch.bucket();
  put.key = key_in(put);
  put_object(batch.service(), std::move(put), ignoring_value<PutReply>(done));
}

void write_one(const RunningBatch& batch, DeleteRequest deletion, const Callback<Ok>& done) {
  deletion.key.bucket = batch.bucket();
  deletion.report_missing = true;
  delete_object(batch.service(), std::move(deletion), on_success<DeleteReply>(done, [done](DeleteReply reply) {
                  reply.was_missing ? done(Error{ErrorCode::not_found, "not found"}) : done(Ok{});
                }));
}

template <typename Request>
void write_batch(Service& service, const Batch& batch, std::vector<Request> requests,
                 Callback<std::vector<KeyWritten>> done) {
  const Result<RunningBatch> running = RunningBatch::start(service, batch, requests.size());
  if (!running) return done(running.error());
  const auto results = std::make_shared<std::vector<KeyWritten>>();
  std::set<std::string> named;
  for (const Request& request : requests) {
    const std::string& key = results->emplace_back(KeyWritten{key_in(request)}).key;
    if (named.insert(key).second) continue;
    return done(Error{ErrorCode::invalid, "nothing was changed: the batch has the key " + quote(key) + " twice"});
  }
  const auto waiting = std::make_shared<std::vector<Request>>(std::move(requests));
  const auto write = [running = *running, waiting, results](std::size_t index, const Callback<Ok>& ended) {
    const auto note = [results, index, ended](Status outcome) {
      (*results)[index].outcome = std::move(outcome);
      ended(Ok{});
    };
    const Result<RequestOptions> options = running.options();
    if (!options) return note(options.error());
    (*waiting)[index].options = *options;
    write_one(running, std::move((*waiting)[index]), note);
  };
  for_each_index(results->size(), kMostWritesOfBatch, write,
                 [results, done = std::move(done)](const Status&) { done(std::move(*results)); });
}

}  // namespace

Result<Pages<KeyRead>> get_batch(Service& service, Batch batch, std::vector<std::string> keys) {
  Result<RunningBatch> running = RunningBatch::start(service, std::move(batch), keys.size());
  if (!running) return running.error();
  const auto reader = std::make_shared<BatchReader>(*std::move(running), std::move(keys));
  return Pages<KeyRead>(std::bind_front(&BatchReader::read_page, reader));
}

void put_batch(Service& service, const Batch& batch, std::vector<PutRequest> puts,
               Callback<std::vector<KeyWritten>> done) {
  write_batch(service, batch, std::move(puts), std::move(done));
}

void delete_batch(Service& service, const Batch& batch, std::vector<DeleteRequest> deletes,
                  Callback<std::vector<KeyWritten>> done) {
  write_batch(service, batch, std::move(deletes), std::move(done));
}

}  // namespace kindred
