#include "delivery/http/http_courier.h"

#include <algorithm>

#include "api/http/escaping.h"
#include "api/http/message.h"
#include "api/http_client/transfer_pool.h"
#include "base/ascii.h"
#include "delivery/signature.h"

namespace kindred::delivery {
namespace {

using http_client::Transfer;
using http_client::TransferPool;

// Only the status matters. Reading past this would just let a receiver keep the loop busy.
constexpr std::size_t kLargestAnswer = 64 << 10;

// Retry-After holds seconds or a date.
std::optional<Duration> retry_after(const Transfer& answered, const std::function<WallTime()>& clock) {
  const std::optional<std::string> value = answered.header("Retry-After");
  if (!value) return std::nullopt;
  if (const auto seconds = parse_integer<std::uint32_t>(*value)) return std::chrono::seconds(*seconds);
  const std::optional<WallTime> date = http::parse_date(*value);
  return date ? std::optional(*date - clock()) : std::nullopt;
}

class HttpCourier final : public Courier {
 public:
  HttpCourier(boost::asio::io_context& context, Loop& its_loop) : io(context), loop(its_loop) {}

  void set_clock(const std::function<WallTime()>& agreed) override { clock = agreed; }
  std::unique_ptr<Channel> open(const Destination& destination) override;

  boost::asio::io_context& io;
  Loop& loop;
  std::function<WallTime()> clock;
};

class HttpChannel final : public Channel {
 public:
  HttpChannel(HttpCourier& courier, Destination destination) : courier_(courier), destination_(std::move(destination)) {
    const auto names_agent = [](const auto& header) { return equal_in_any_case(header.first, "User-Agent"); };
    if (std::ranges::none_of(destination_.headers, names_agent)) {
      destination_.headers["User-Agent"] = "Kindred/" KINDRED_VERSION;
    }
    if (Result<std::string> key = signing_key(destination_.secret)) key_ = *std::move(key);
  }

  void post(const Job& job, std::uint32_t attempt, Callback<Answer> done) override {
    const Result<std::shared_ptr<TransferPool>> pool = open_pool();
    if (!pool) return courier_.loop.post([done, failure = pool.error()] { done(failure); });
    (*pool)->start([&](Transfer& request) { describe(request, job, attempt); },
                   [&clock = courier_.clock, done = std::move(done)](const Transfer& transfer, const Status& ended) {
                     // An answer whose headers have all come counts, whatever becomes of its body.
                     if (transfer.status() == 0) return done(ended.error());
                     done(Answer{transfer.status(), retry_after(transfer, clock)});
                   });
  }

 private:
  Result<std::shared_ptr<TransferPool>> open_pool() {
    if (std::shared_ptr<TransferPool> open = pool_.lock()) return open;
    const http_client::Options options{.url = destination_.endpoint.origin() + destination_.endpoint.target,
                                       .timeout = destination_.policy.timeout,
                                       .ca_text = destination_.authorities,
                                       .most_answer_bytes = kLargestAnswer};
    auto pool = TransferPool::open(courier_.io, options, destination_.policy.concurrency);
    if (pool) pool_ = *pool;
    return pool;
  }

  void describe(Transfer& request, const Job& job, std::uint32_t attempt) const {
    const std::string id = job.id.text();
    const std::int64_t seconds = std::chrono::floor<std::chrono::seconds>(courier_.clock()).time_since_epoch().count();
    request.begin("POST", job.payload);
    for (const auto& [name, value] : destination_.headers) request.add_header(name, value);
    request.add_header("Content-Type", job.content_type.empty() ? "application/octet-stream"
                                                                : http::escape_header_value(job.content_type));
    if (!job.content_encoding.empty()) {
      request.add_header("Content-Encoding", http::escape_header_value(job.content_encoding));
    }
    request.add_header("Idempotency-Key", id);
    request.add_header("Webhook-Id", id);
    request.add_header("Webhook-Timestamp", std::to_string(seconds));
    request.add_header("Kindred-Source", http::escape(job.source));
    request.add_header("Kindred-Attempt", std::to_string(attempt));
    if (!key_.empty()) request.add_header("Webhook-Signature", signature_of(key_, id, seconds, job.payload));
  }

  HttpCourier& courier_;
  Destination destination_;
  std::string key_;
  std::weak_ptr<TransferPool> pool_;
};

std::unique_ptr<Channel> HttpCourier::open(const Destination& destination) {
  return std::make_unique<HttpChannel>(*this, destination);
}

}  // namespace

std::unique_ptr<Courier> make_http_courier(boost::asio::io_context& io, Loop& loop) {
  return std::make_unique<HttpCourier>(io, loop);
}

}  // namespace kindred::delivery
