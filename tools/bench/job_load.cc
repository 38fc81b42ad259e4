#include "tools/bench/job_load.h"

#include <fmt/core.h>

#include <boost/asio/connect.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <deque>
#include <list>

#include "base/ascii.h"
#include "base/input_buffer.h"
#include "base/text.h"
#include "client/types/options.h"

namespace kindred {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
using asio::ip::tcp;
using boost::system::error_code;

constexpr Duration kStall = std::chrono::seconds(30);

// One connection, which is given requests or responses. The other side sends one at a time, so writes hardly block.
template <bool is_request>
struct HttpPeer {
  using Message = beast::http::message<is_request, beast::http::string_body>;

  explicit HttpPeer(tcp::socket connected) : socket(std::move(connected)) {}

  // `handle` is given null when the connection has ended.
  void read(std::function<void(const Message*)> handle) {
    const std::span<char> space = input.space();
    socket.async_read_some(asio::buffer(space.data(), space.size()), [this, handle = std::move(handle)](
                                                                         error_code error, std::size_t bytes) mutable {
      input.commit(bytes);
      while (!error && !input.unread().empty()) {
        if (!parser) parser.emplace();
        input.consume(parser->put(asio::buffer(input.unread()), error));
        if (!parser->is_done()) continue;
        handle(&parser->get());
        parser.reset();
      }
      !error || error == beast::http::error::need_more ? read(std::move(handle)) : handle(nullptr);
    });
  }

  void write(std::string_view bytes) {
    error_code ignored;  // The next read fails as well.
    asio::write(socket, asio::buffer(bytes), ignored);
  }

  tcp::socket socket;
  InputBuffer input;
  std::optional<beast::http::parser<is_request, beast::http::string_body>> parser;
};

class LoopbackLoad final : public JobLoad {
 public:
  LoopbackLoad(const std::vector<Address>& nodes, std::size_t connections, std::size_t payload_bytes)
      : payload_bytes_(payload_bytes) {
    for (std::size_t index = 0; index < connections; ++index) connect(nodes[index % nodes.size()]);
    accept();
  }

  [[nodiscard]] std::string receiver_url() const override { return url_of(receiver_); }
  [[nodiscard]] std::string hanging_url() const override { return url_of(hanging_); }

  Result<JobReport> run(const std::vector<JobStream>& streams) override {
    streams_.clear();
    due_.clear();
    report_ = {};
    began_ = client::from_now();
    for (const JobStream& stream : streams) {
      streams_.push_back({stream});
      left_ += stream.jobs * (stream.awaited ? 2 : 1);
    }
    submit_what_is_due();
    while (left_ > 0 && !failure_) {
      const std::uint64_t before = left_;
      io_.restart();
      io_.run_for(kStall);
      if (left_ == before && !failure_) return Error{ErrorCode::timeout, "no job was taken or came for 30 seconds"};
    }
    if (failure_) return *failure_;
    report_.elapsed = client::from_now() - began_;
    return report_;
  }

 private:
  struct Running {
    JobStream stream;
    std::uint64_t sent = 0;
  };

  static std::string url_of(const tcp::acceptor& port) {
    return fmt::format("http://127.0.0.1:{}/", port.local_endpoint().port());
  }

  void count_step() {
    if (--left_ == 0) io_.stop();
  }

  void fail(std::string why) {
    if (!failure_) failure_ = Error{ErrorCode::io, std::move(why)};
    io_.stop();
  }

  void connect(const Address& node) {
    HttpPeer<false>& peer = submitters_.emplace_back(tcp::socket(io_));
    asio::connect(peer.socket, tcp::resolver(io_).resolve(node.host, std::to_string(node.port)));
    peer.socket.set_option(tcp::no_delay(true));
    idle_.push_back(&peer);
    peer.read([this, &peer](const HttpPeer<false>::Message* answer) {
      if (answer == nullptr) return fail("a node closed a connection");
      if (answer->result_int() != 202) return fail("a job was refused: " + printable(answer->body()));
      idle_.push_back(&peer);
      count_step();
      submit_what_is_due();
    });
  }

  void submit_what_is_due() {
    const Instant now = client::from_now();
    Instant next = Instant::max();
    for (Running& running : streams_) {
      const JobStream& stream = running.stream;
      while (running.sent < stream.jobs && !idle_.empty()) {
        const Instant due = stream.rate == 0 ? now : began_ + Duration(running.sent * 1'000'000 / stream.rate);
        if (due > now) {
          next = std::min(next, due);
          break;
        }
        submit(stream, running.sent++, due);
      }
    }
    if (next == Instant::max() || next == timer_.expiry()) return;
    timer_.expires_at(next);
    timer_.async_wait([this](error_code cancelled) {
      if (!cancelled) submit_what_is_due();
    });
  }

  // An awaited payload starts with its number.
  void submit(const JobStream& stream, std::uint64_t number, Instant due) {
    if (stream.awaited) due_.emplace_back(due);
    std::string payload = stream.awaited ? std::to_string(number) + ' ' : " ";
    while (payload.size() < payload_bytes_)
      payload += static_cast<char>('a' + (noise_ = noise_ * 48271 + 1) / 1024 % 26);
    idle_.front()->write(
        fmt::format("POST /deliveries/{}?source={}{} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {}\r\n\r\n{}",
                    stream.destination, stream.source, number % stream.sources, payload.size(), payload));
    idle_.pop_front();
  }

  void accept() {
    receiver_.async_accept([this](error_code error, tcp::socket socket) {
      if (error) return fail("the receiver cannot accept: " + error.message());
      HttpPeer<true>& peer = senders_.emplace_back(std::move(socket));
      peer.socket.set_option(tcp::no_delay(true), error);
      peer.read([this, &peer](const HttpPeer<true>::Message* request) {
        if (request == nullptr) return peer.socket.close();
        note_arrival(request->body());
        peer.write("HTTP/1.1 204 No Content\r\n\r\n");
      });
      accept();
    });
  }

  void note_arrival(std::string_view payload) {
    const std::optional<std::size_t> number = parse_integer<std::size_t>(payload.substr(0, payload.find(' ')));
    if (!number || *number >= due_.size()) return;
    const std::optional<Instant> due = std::exchange(due_[*number], std::nullopt);
    if (!due) {
      ++report_.duplicates;
      return;
    }
    report_.delays.add(client::from_now() - *due);
    count_step();
  }

  asio::io_context io_{1};
  tcp::acceptor receiver_{io_, {asio::ip::address_v4::loopback(), 0}};
  tcp::acceptor hanging_{io_, {asio::ip::address_v4::loopback(), 0}};
  asio::steady_timer timer_{io_};
  std::list<HttpPeer<false>> submitters_;
  std::list<HttpPeer<true>> senders_;
  std::deque<HttpPeer<false>*> idle_;
  std::size_t payload_bytes_;
  std::uint32_t noise_ = 1;  // So that payloads do not compress away.

  std::vector<Running> streams_;
  std::vector<std::optional<Instant>> due_;  // Empty once that job has come.
  Instant began_;
  std::uint64_t left_ = 0;  // Answers and arrivals.
  JobReport report_;
  std::optional<Error> failure_;
};

}  // namespace

Result<std::unique_ptr<JobLoad>> JobLoad::open(const std::vector<Address>& nodes, std::size_t connections,
                                               std::size_t payload_bytes) {
  try {
    return std::unique_ptr<JobLoad>(std::make_unique<LoopbackLoad>(nodes, connections, payload_bytes));
  } catch (const boost::system::system_error& failure) {
    return Error{ErrorCode::unavailable, "cannot connect to the nodes: " + failure.code().message()};
  }
}

}  // namespace kindred
