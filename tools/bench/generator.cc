#include "tools/bench/generator.h"

#include <sys/epoll.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <deque>
#include <numeric>
#include <random>

#include "base/units.h"
#include "client/detail/dialer.h"

namespace kindred {
namespace {

using namespace std::chrono_literals;
using Mode = Workload::Mode;
using ReplyKind = WireDialect::Reply::Kind;

constexpr Duration kSilenceLimit = 1min;

// Values are slices of this much noise, which is too much for a compressor to meet the same bytes twice.
constexpr std::size_t kNoiseBytes = 16 << 20;

Instant now() { return client::from_now(); }

struct Connection {
  enum class State { idle, reading, writing, lost };

  std::unique_ptr<client::Connection> socket;
  std::unique_ptr<WireDialect> dialect;
  State state = State::idle;
  std::string key;
  Instant due;
  Instant sent;
};

// A round is what a connection does to one key: a read, a write, or one after the other.
class Generator {
 public:
  explicit Generator(const Workload& workload) : workload_(workload), noise_(kNoiseBytes + workload.value_bytes, '\0') {
    std::ranges::generate(noise_, [this] { return static_cast<char>(random_()); });
    if (workload.mode == Mode::overwrite) {
      shuffled_keys_.resize(workload.keys);
      std::iota(shuffled_keys_.begin(), shuffled_keys_.end(), 0);
      std::ranges::shuffle(shuffled_keys_, random_);
    }
  }

  Generator(const Generator&) = delete;
  ~Generator() { ::close(poller_); }

  Status connect() {
    const client::Dialer dialer({.security = workload_.login, .max_reply_bytes = std::size_t{512} << 20});
    for (std::size_t i = 0; i < workload_.connections; ++i) {
      auto socket = dialer.open(workload_.servers[i % workload_.servers.size()], now() + 10s);
      if (!socket) return socket.error();
      Connection& connection = connections_.emplace_back(Connection{*std::move(socket), workload_.make_dialect()});
      epoll_event interest{.events = EPOLLIN, .data = {.ptr = &connection}};
      if (::epoll_ctl(poller_, EPOLL_CTL_ADD, connection.socket->descriptor(), &interest) != 0) {
        return Error{ErrorCode::io, std::string("cannot watch a connection: ") + std::strerror(errno)};
      }
      idle_.push_back(&connection);
    }
    return Ok{};
  }

  LoadReport run() {
    ::prctl(PR_SET_TIMERSLACK, 1);  // By default a wake-up may be 50 microseconds late, which would count as latency.
    began_ = now();
    std::array<epoll_event, 64> events{};
    for (Duration pause = start_due_rounds(); busy_ > 0 || (more_rounds() && !idle_.empty());
         pause = start_due_rounds()) {
      const timespec timeout = to_timespec(pause);
      const int ready = ::epoll_pwait2(poller_, events.data(), events.size(), &timeout, nullptr);
      for (int i = 0; i < ready; ++i) receive(*static_cast<Connection*>(events[i].data.ptr));
      if (ready == 0 && pause == kSilenceLimit) drop_silent_connections();
    }
    report_.elapsed = now() - began_;
    return std::move(report_);
  }

 private:
  [[nodiscard]] bool writes_back() const { return workload_.mode == Mode::update || workload_.mode == Mode::overwrite; }

  [[nodiscard]] bool more_rounds() const {
    const bool each_key_once = workload_.mode == Mode::fill || workload_.mode == Mode::overwrite;
    return each_key_once ? rounds_ < workload_.keys : now() - began_ < workload_.duration;
  }

  std::uint64_t next_key() {
    if (workload_.mode == Mode::fill) return rounds_;
    return workload_.mode == Mode::overwrite ? shuffled_keys_[rounds_] : random_() % workload_.keys;
  }

  [[nodiscard]] Instant next_due() const {
    if (workload_.rate == 0) return now();
    const std::uint64_t requests = rounds_ * (writes_back() ? 2 : 1);
    return began_ + Duration(requests * 1'000'000 / workload_.rate);
  }

  // Gives how long there is nothing to do but wait for replies.
  Duration start_due_rounds() {
    while (!idle_.empty() && more_rounds()) {
      const Instant due = next_due();
      if (const Duration early = due - now(); early > 0s) return early;
      Connection& connection = *idle_.front();
      idle_.pop_front();
      ++busy_;
      const bool filling = workload_.mode == Mode::fill;
      connection.key = "key" + std::to_string(workload_.first_key + next_key());
      ++rounds_;
      send(connection, filling ? Connection::State::writing : Connection::State::reading, due);
    }
    return kSilenceLimit;
  }

  void send(Connection& connection, Connection::State request, Instant due) {
    connection.state = request;
    connection.due = due;
    connection.sent = workload_.rate == 0 ? due : now();
    out_.clear();
    if (request == Connection::State::reading) {
      connection.dialect->append_read(out_, connection.key);
    } else {
      const std::string_view value = std::string_view(noise_).substr(random_() % kNoiseBytes, workload_.value_bytes);
      connection.dialect->append_write(out_, connection.key, value);
    }
    if (const Status sent = connection.socket->send(out_, now() + kSilenceLimit); !sent)
      lose(connection, sent.error().message);
  }

  void receive(Connection& connection) {
    const Result<WireDialect::Reply> reply = connection.dialect->receive(*connection.socket);
    if (!reply) return lose(connection, reply.error().message);
    if (reply->kind == ReplyKind::incomplete) return;
    if (connection.state == Connection::State::idle) return lose(connection, "the server spoke unasked");

    const Instant answered = now();
    record(connection, *reply, answered);
    if (reply->kind != ReplyKind::refused && connection.state == Connection::State::reading && writes_back()) {
      return send(connection, Connection::State::writing, answered);
    }
    connection.state = Connection::State::idle;
    idle_.push_back(&connection);
    --busy_;
  }

  void record(const Connection& connection, const WireDialect::Reply& reply, Instant answered) {
    if (reply.kind == ReplyKind::refused) {
      report_.refusals.add(answered - connection.sent);
      return count_error(reply.refusal);
    }
    if (reply.kind == ReplyKind::not_found) ++report_.not_found;
    const Duration latency = answered - connection.due;
    const auto second = static_cast<std::size_t>((connection.due - began_) / 1s);
    if (second >= report_.by_second.size()) report_.by_second.resize(second + 1);
    report_.by_second[second].add(latency);
    report_.all.add(latency);
    (connection.state == Connection::State::reading ? report_.reads : report_.writes).add(latency);
  }

  void count_error(const std::string& message) {
    if (report_.errors++ == 0) report_.first_error = message;
  }

  void lose(Connection& connection, const std::string& cause) {
    count_error("lost a connection: " + cause);
    if (std::erase(idle_, &connection) == 0) --busy_;
    connection.state = Connection::State::lost;
    connection.socket.reset();
  }

  void drop_silent_connections() {
    for (Connection& connection : connections_) {
      const bool waiting =
          connection.state == Connection::State::reading || connection.state == Connection::State::writing;
      if (waiting) lose(connection, "no reply for " + format_duration(kSilenceLimit));
    }
  }

  const Workload& workload_;
  std::mt19937_64 random_{std::random_device{}()};
  std::string noise_;
  std::vector<std::uint64_t> shuffled_keys_;
  std::string out_;
  int poller_ = ::epoll_create1(EPOLL_CLOEXEC);
  std::deque<Connection> connections_;
  std::deque<Connection*> idle_;
  std::size_t busy_ = 0;
  std::uint64_t rounds_ = 0;
  Instant began_;
  LoadReport report_;
};

}  // namespace

Result<LoadReport> generate_load(const Workload& workload) {
  Generator generator(workload);
  if (const Status connected = generator.connect(); !connected) return connected.error();
  return generator.run();
}

}  // namespace kindred
