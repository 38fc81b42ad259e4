#include "api/listener/connection.h"

#include <boost/asio/steady_timer.hpp>

#include "node/view/view.h"

namespace kindred {
namespace {

constexpr char kTlsHandshakeRecord = 0x16;

// A request is large if it will need more than this.
constexpr std::size_t kLargestSmallRequest = kMiB;
constexpr std::size_t kLargestRationedRead = 256 * kKiB;

// A client that holds memory for which others wait must send this much in each such interval.
constexpr std::size_t kLeastPaceBytes = 256 * kKiB;
constexpr Duration kPaceInterval = std::chrono::seconds(2);

// Reads until its session has a request, then writes until that is answered. It never does both at once.
class Connection final : public Channel, public std::enable_shared_from_this<Connection> {
 public:
  Connection(Wire::Socket socket, std::unique_ptr<Session> session, Caller caller, const ShardContext& shard,
             Commons& commons)
      : wire_(std::move(socket)),
        session_(std::move(session)),
        caller_(std::move(caller)),
        commons_(commons),
        loop_(shard.loop),
        stall_timeout_(shard.options.limits.stall_timeout) {}

  void begin(TlsStart tls_start) {
    if (!caller_.is_checked()) return next_request();
    expect_progress();
    if (tls_start == TlsStart::on_request) return next_request();
    wire_.peek(first_byte_, [this, self = shared_from_this()](bool ok, std::size_t) {
      if (ok) first_byte_ == kTlsHandshakeRecord ? shake_hands() : next_request();
    });
  }

  Caller& caller() override { return caller_; }

  void send(std::string bytes, Task more) override {
    if (bytes.empty() && wire_.has_hung_up()) return;
    output_ = std::move(bytes);
    write_from(0, std::move(more));
  }

  void finish(std::string bytes) override {
    ration_.reset();
    send(std::move(bytes), [this] { next_request(); });
  }

  void finish_and_close(std::string bytes) override {
    ration_.reset();
    send(std::move(bytes), [this] {
      wire_.stop_sending();
      session_.reset();
      output_.resize(kUnrationedBytes);
      expect_progress();
      drain();
    });
  }

  void finish_and_start_tls(std::string bytes) override {
    send(std::move(bytes), [this] { shake_hands(); });
  }

  void resume() override {
    loop_.post([self = shared_from_this()] { self->next_request(); });
  }

 private:
  // What a request has once it outgrows kUnrationedBytes.
  struct Ration {
    explicit Ration(boost::asio::io_context::executor_type executor) : pace_timer(executor), parking(executor) {}

    std::optional<RequestMemory::Share> small;
    std::optional<RequestMemory::Share> large;
    boost::asio::steady_timer pace_timer;
    boost::asio::steady_timer parking;  // Its handler keeps the connection alive while it waits for memory.
    std::size_t bytes_lately = 0;
    bool reading = false;
    bool waited_lately = true;
  };

  void shake_hands() {
    expect_progress();
    wire_.start_tls(commons_.certificate.context(), [this, self = shared_from_this()](bool ok, std::size_t) {
      if (!ok) return caller_.note_failed_handshake(wire_.tls_failure());
      deadline_.reset();
      caller_.note_encrypted();
      next_request();
    });
  }

  void next_request() {
    if (session_->start_request(shared_from_this())) return;
    if (!session_->in_mid_request()) return read(SIZE_MAX);
    const Arrival arrival = session_->arrival();
    if (arrival.held >= kUnrationedBytes) return read_rationed(arrival);
    expect_progress();
    read(kUnrationedBytes);
  }

  void read(std::size_t most) {
    const std::span<char> space = session_->space();
    wire_.read_some(space.first(std::min(most, space.size())),
                    [this, self = shared_from_this()](bool ok, std::size_t bytes) {
                      if (!ok) return;
                      deadline_.reset();
                      if (ration_) {
                        ration_->bytes_lately += bytes;
                        ration_->reading = false;
                      }
                      session_->commit(bytes);
                      next_request();
                    });
  }

  void read_rationed(Arrival arrival) {
    if (!ration_) {
      ration_ = std::make_unique<Ration>(wire_.executor());
      watch_pace();
    }
    const bool large = arrival.expected > kLargestSmallRequest;
    std::optional<RequestMemory::Share>& share = large ? ration_->large : ration_->small;
    if (!share) share.emplace(large ? commons_.for_large_requests : commons_.for_small_requests);
    const std::size_t step = std::min(arrival.held, kLargestRationedRead);
    if (!share->grow_to(arrival.held + step, waker())) return park();
    ration_->reading = true;
    expect_progress();
    read(step);
  }

  // Another thread may call and destroy it, so it must not own the connection.
  Task waker() {
    return [&loop = loop_, weak = weak_from_this()] {
      loop.post([weak] {
        if (const auto self = weak.lock()) self->ration_->parking.cancel();
      });
    };
  }

  void park() {
    ration_->parking.expires_at(boost::asio::steady_timer::time_point::max());
    ration_->parking.async_wait([this, self = shared_from_this()](boost::system::error_code) {
      ration_->waited_lately = true;
      next_request();
    });
  }

  void watch_pace() {
    ration_->pace_timer.expires_after(kPaceInterval);
    ration_->pace_timer.async_wait([weak = weak_from_this()](boost::system::error_code cancelled) {
      if (const auto self = weak.lock(); self && !cancelled && self->ration_) self->check_pace();
    });
  }

  // Bytes that wait in the socket show that the node was the slow one.
  void check_pace() {
    const bool slow = std::exchange(ration_->bytes_lately, 0) < kLeastPaceBytes;
    const bool excused = std::exchange(ration_->waited_lately, false) || !ration_->reading || wire_.has_unread();
    const auto in_the_way = [](const auto& share) { return share && share->keeps_others_waiting(); };
    if (slow && !excused && (in_the_way(ration_->small) || in_the_way(ration_->large))) return wire_.close();
    watch_pace();
  }

  // Closing with bytes unread would reset the connection, and the client might never see the last reply.
  void drain() {
    wire_.read_some(output_, [this, self = shared_from_this()](bool ok, std::size_t) {
      if (ok) drain();
    });
  }

  void write_from(std::size_t offset, Task then) {
    expect_progress();
    auto written = [this, self = shared_from_this(), offset, then = std::move(then)](bool ok,
                                                                                     std::size_t bytes) mutable {
      deadline_.reset();
      if (!ok) return;
      if (offset + bytes < output_.size()) return write_from(offset + bytes, std::move(then));
      std::string().swap(output_);
      then();
    };
    wire_.write_some(std::string_view(output_).substr(offset), std::move(written));
  }

  // The timer is set again only when it fires, so that a busy connection pays nothing for it.
  void expect_progress() {
    deadline_ = loop_.now() + stall_timeout_;
    if (!watching_) watch(stall_timeout_);
  }

  void watch(Duration delay) {
    watching_ = true;
    watchdog_.expires_after(delay);
    watchdog_.async_wait([weak = weak_from_this()](boost::system::error_code) {
      if (const auto self = weak.lock()) self->check_progress();
    });
  }

  void check_progress() {
    watching_ = false;
    if (!deadline_) return;
    if (const Duration left = *deadline_ - loop_.now(); left > Duration::zero()) return watch(left);
    wire_.close();
  }

  Wire wire_;
  boost::asio::steady_timer watchdog_{wire_.executor()};
  std::unique_ptr<Ration> ration_;  // Before the session, so that memory is free by the time that it is given back.
  std::unique_ptr<Session> session_;
  Caller caller_;
  Commons& commons_;
  Loop& loop_;
  Duration stall_timeout_;
  std::optional<Instant> deadline_;
  bool watching_ = false;
  char first_byte_ = 0;
  std::string output_;
};

}  // namespace

void serve_connection(Wire::Socket socket, std::unique_ptr<Session> session, Caller caller, TlsStart tls_start,
                      ShardContext& shard, Commons& commons) {
  auto connection =
      std::make_shared<Connection>(std::move(socket), std::move(session), std::move(caller), shard, commons);
  // A node that is starting makes its first clients wait a moment, rather than refuse them.
  shard.view.when_ready([connection, tls_start](const Status&) { connection->begin(tls_start); });
}

}  // namespace kindred
