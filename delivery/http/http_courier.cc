#include "delivery/http/http_courier.h"

#include <fmt/core.h>

#include <boost/asio/connect.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/http/basic_parser.hpp>

#include "base/input_buffer.h"
#include "delivery/http/wire_format.h"
#include "tls/stream.h"

namespace kindred::delivery {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
using asio::ip::tcp;
using beast::string_view;
using boost::system::error_code;
using State = tls::Step::State;

constexpr Duration kKeepIdle = std::chrono::seconds(30);
constexpr Duration kKeepAddresses = std::chrono::minutes(1);

// Only the status matters. Reading past this would just let a receiver keep the loop busy.
constexpr std::uint32_t kLargestAnswer = 64 << 10;

// Keeps the status and Retry-After, and drops the rest.
class AnswerParser final : public beast::http::basic_parser<false> {
 public:
  AnswerParser() {
    header_limit(kLargestAnswer);
    body_limit(UINT64_MAX);
  }

  std::uint32_t status = 0;
  std::string retry_after;

 private:
  void on_response_impl(int code, string_view, int, error_code&) override { status = static_cast<std::uint32_t>(code); }
  void on_field_impl(beast::http::field field, string_view, string_view value, error_code&) override {
    if (field == beast::http::field::retry_after) retry_after = value;
  }
  std::size_t on_body_impl(string_view bytes, error_code&) override { return bytes.size(); }
  std::size_t on_chunk_body_impl(std::uint64_t, string_view bytes, error_code&) override { return bytes.size(); }
  void on_request_impl(beast::http::verb, string_view, string_view, int, error_code&) override {}
  void on_header_impl(error_code&) override {}
  void on_body_init_impl(const boost::optional<std::uint64_t>&, error_code&) override {}
  void on_chunk_header_impl(std::uint64_t, string_view, error_code&) override {}
  void on_finish_impl(error_code&) override {}
};

class Connection;

// What the connections to one destination share.
struct Pool {
  asio::io_context& io;
  Loop& loop;
  std::function<WallTime()> clock;
  Endpoint endpoint;
  Duration timeout;
  std::optional<Result<tls::Context>> tls;

  // Names are looked up on one thread for all destinations, so a healthy one should seldom have to queue there.
  tcp::resolver::results_type addresses;
  Instant addresses_expire{};

  std::vector<std::weak_ptr<Connection>> idle;
  bool closed = false;
};

// Makes one request at a time. It reads even while it is idle or writing, so that it notices at once when the receiver
// closes it or answers early. That read is also what keeps it alive.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  explicit Connection(std::shared_ptr<Pool> pool) : pool_(std::move(pool)) {}

  void post(std::string request, Callback<Answer> done) {
    done_ = std::move(done);
    request_ = std::move(request);
    written_ = received_ = 0;
    parser_.emplace();
    deadline_ = pool_->loop.now() + pool_->timeout;
    if (connected_) return write();
    watch();
    resolve();
  }

  void close() {
    error_code ignored;
    closed_ = true;
    resolver_.cancel();
    socket_.close(ignored);
    std::erase_if(pool_->idle, [this](const auto& idle) { return idle.expired() || idle.lock().get() == this; });
  }

 private:
  void resolve() {
    if (pool_->loop.now() < pool_->addresses_expire) return connect();
    resolver_.async_resolve(pool_->endpoint.host, std::to_string(pool_->endpoint.port), tcp::resolver::numeric_service,
                            [this, self = shared_from_this()](error_code error, tcp::resolver::results_type found) {
                              if (closed_) return;
                              if (error) return end("cannot find its address: " + error.message());
                              pool_->addresses = std::move(found);
                              pool_->addresses_expire = pool_->loop.now() + kKeepAddresses;
                              connect();
                            });
  }

  void connect() {
    asio::async_connect(socket_, pool_->addresses, [this, self = shared_from_this()](error_code error, const auto&) {
      if (closed_) return;
      if (error) return end("cannot connect: " + error.message());
      socket_.set_option(tcp::no_delay(true), error);
      socket_.non_blocking(true, error);
      if (!pool_->tls) return begin();
      if (!*pool_->tls) return end(pool_->tls->error().message);
      tls_.emplace(**pool_->tls, socket_.native_handle(), pool_->endpoint.host);
      shake_hands();
    });
  }

  void shake_hands() {
    const tls::Step step = tls_->handshake();
    if (step.state == State::done) return begin();
    if (step.state != State::ended) return when_ready(step.state, &Connection::shake_hands);
    end("no TLS connection: " + (tls_->failure().empty() ? "the receiver closed it" : tls_->failure()));
  }

  void begin() {
    connected_ = true;
    write();
    when_ready(State::wants_read, &Connection::read);
  }

  void when_ready(State wanted, void (Connection::*then)()) {
    socket_.async_wait(wanted == State::wants_write ? tcp::socket::wait_write : tcp::socket::wait_read,
                       [this, self = shared_from_this(), then](error_code) {
                         if (!closed_) (this->*then)();
                       });
  }

  static tls::Step step_of(std::size_t bytes, error_code error, State if_blocked) {
    return {!error ? State::done : error == asio::error::would_block ? if_blocked : State::ended, bytes};
  }

  // A failure is left to the reading side, where there may still be an answer.
  void write() {
    while (written_ < request_.size()) {
      const std::string_view rest = std::string_view(request_).substr(written_);
      error_code error;
      const std::size_t plain = tls_ ? 0 : socket_.write_some(asio::buffer(rest), error);
      const tls::Step step = tls_ ? tls_->write(rest) : step_of(plain, error, State::wants_write);
      if (step.state == State::ended) return;
      if (step.state != State::done) return when_ready(step.state, &Connection::write);
      written_ += step.bytes;
    }
    std::string().swap(request_);
  }

  void read() {
    tls::Step step;
    do {
      const std::span<char> space = input_.space();
      error_code error;
      const std::size_t plain = tls_ ? 0 : socket_.read_some(asio::buffer(space.data(), space.size()), error);
      step = tls_ ? tls_->read(space) : step_of(plain, error, State::wants_read);
      if (step.state == State::ended) return end("the connection was closed with no answer");
      input_.commit(step.bytes);
      received_ += step.bytes;
      if (step.bytes > 0) parse();
    } while (!closed_ && step.state == State::done && tls_ && tls_->has_pending());
    if (!closed_) when_ready(step.state, &Connection::read);
  }

  void parse() {
    if (!done_) return close();  // Nothing was asked.
    error_code error;
    while (!error && !input_.unread().empty() && !parser_->is_done()) {
      input_.consume(parser_->put(asio::buffer(input_.unread()), error));
      if (parser_->is_done() && parser_->status / 100 == 1) parser_.emplace();  // The real answer follows.
    }
    if (error && error != beast::http::error::need_more) return end("the answer is not HTTP: " + error.message());
    if (!parser_->is_done()) return received_ > kLargestAnswer ? end("the answer's headers are too long") : void();

    if (parser_->keep_alive() && request_.empty() && input_.unread().empty() && !pool_->closed) {
      deadline_ = pool_->loop.now() + kKeepIdle;
      pool_->idle.push_back(weak_from_this());
    } else {
      close();
    }
    std::exchange(done_, nullptr)(answer());
  }

  [[nodiscard]] Answer answer() const {
    if (parser_->retry_after.empty()) return {parser_->status};
    return {parser_->status, parse_retry_after(parser_->retry_after, pool_->clock())};
  }

  // An answer whose headers have all come counts, whatever becomes of its body.
  void end(std::string why) {
    close();
    if (!connected_) pool_->addresses_expire = {};
    if (!done_) return;
    const Error failure{connected_ ? ErrorCode::outcome_unknown : ErrorCode::unavailable, std::move(why)};
    std::exchange(done_, nullptr)(parser_->is_header_done() ? Result<Answer>(answer()) : failure);
  }

  // The timer is set again only when it fires, so that a busy connection pays nothing for it. It never sleeps for
  // longer than a request may take.
  void watch() {
    const Duration left = deadline_ - pool_->loop.now();
    if (left <= Duration::zero()) {
      return end(
          fmt::format("no {} within {} ms", connected_ ? "answer" : "connection", pool_->timeout.count() / 1000));
    }
    watchdog_.expires_after(std::min(left, pool_->timeout));
    watchdog_.async_wait([weak = weak_from_this()](error_code) {
      if (const auto self = weak.lock(); self && !self->closed_) self->watch();
    });
  }

  std::shared_ptr<Pool> pool_;
  tcp::resolver resolver_{pool_->io};
  asio::basic_stream_socket<tcp, asio::io_context::executor_type> socket_{pool_->io};
  asio::steady_timer watchdog_{pool_->io};
  std::optional<tls::Stream> tls_;
  bool connected_ = false;
  bool closed_ = false;
  Instant deadline_;

  Callback<Answer> done_;  // Null while it is idle.
  std::string request_;    // Empty once all of it has gone.
  std::size_t written_ = 0;
  std::size_t received_ = 0;
  InputBuffer input_;
  std::optional<AnswerParser> parser_;
};

class HttpLine final : public Line {
 public:
  HttpLine(Pool pool, const Destination& destination)
      : pool_(std::make_shared<Pool>(std::move(pool))), writer_(destination) {}

  ~HttpLine() override {
    pool_->closed = true;
    while (const std::shared_ptr<Connection> connection = take_idle()) connection->close();
  }

  void post(const Job& job, std::uint32_t attempt, Callback<Answer> done) override {
    std::shared_ptr<Connection> connection = take_idle();
    if (!connection) connection = std::make_shared<Connection>(pool_);
    connection->post(writer_.write(job, attempt, pool_->clock()), std::move(done));
  }

 private:
  // The last to be used, so that those that are not needed run out their time.
  std::shared_ptr<Connection> take_idle() {
    std::shared_ptr<Connection> connection;
    for (; !connection && !pool_->idle.empty(); pool_->idle.pop_back()) connection = pool_->idle.back().lock();
    return connection;
  }

  std::shared_ptr<Pool> pool_;
  RequestWriter writer_;
};

class HttpCourier final : public Courier {
 public:
  HttpCourier(asio::io_context& io, Loop& loop) : io_(io), loop_(loop) {}

  void set_clock(const std::function<WallTime()>& clock) override { clock_ = clock; }

  std::unique_ptr<Line> open(const Destination& destination) override {
    Pool pool{io_, loop_, clock_, destination.endpoint, destination.policy.timeout};
    if (!destination.authorities.empty()) {
      pool.tls = tls::Context::for_client_trusting(destination.authorities);
    } else if (destination.endpoint.tls) {
      if (!system_trust_) system_trust_ = tls::Context::for_client("");
      pool.tls = system_trust_;
    }
    return std::make_unique<HttpLine>(std::move(pool), destination);
  }

 private:
  asio::io_context& io_;
  Loop& loop_;
  std::function<WallTime()> clock_;
  std::optional<Result<tls::Context>>
      system_trust_;  // Reading it takes a while, so it is done once and only if needed.
};

}  // namespace

std::unique_ptr<Courier> make_http_courier(asio::io_context& io, Loop& loop) {
  return std::make_unique<HttpCourier>(io, loop);
}

}  // namespace kindred::delivery
