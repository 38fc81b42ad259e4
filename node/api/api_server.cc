#include "node/api/api_server.h"

#include <poll.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <list>

#include "node/api/http/session.h"
#include "node/api/http/stats_route.h"
#include "node/api/pb/session.h"
#include "node/cluster/view.h"
#include "node/node.h"
#include "node/service/service.h"
#include "node/shard.h"

namespace kindred {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;
using Socket = asio::basic_stream_socket<tcp, asio::io_context::executor_type>;

// Reads until its session has a request, then writes until that is answered. It never does both at once.
class Connection final : public Channel, public std::enable_shared_from_this<Connection> {
 public:
  Connection(Socket socket, std::unique_ptr<Session> session, const ShardContext& shard)
      : socket_(std::move(socket)),
        session_(std::move(session)),
        loop_(shard.loop),
        stall_timeout_(shard.options.limits.stall_timeout) {}

  void next_request() {
    if (session_->start_request(shared_from_this())) return;
    if (session_->in_mid_request()) expect_progress();
    read([this](std::size_t bytes) {
      deadline_.reset();
      session_->commit(bytes);
      next_request();
    });
  }

  void send(std::string bytes, Task more) override {
    if (bytes.empty() && has_hung_up()) return;
    output_ = std::move(bytes);
    write_from(0, std::move(more));
  }

  void finish(std::string bytes) override {
    send(std::move(bytes), [this] { next_request(); });
  }

  void finish_and_close(std::string bytes) override {
    send(std::move(bytes), [this] {
      error_code ignored;
      socket_.shutdown(tcp::socket::shutdown_send, ignored);
      expect_progress();
      drain();
    });
  }

 private:
  template <typename Then>
  void read(Then then) {
    const std::span<char> space = session_->space();
    socket_.async_read_some(asio::buffer(space.data(), space.size()),
                            [self = shared_from_this(), then](error_code error, std::size_t bytes) {
                              if (!error) then(bytes);
                            });
  }

  // Writing nothing cannot fail, so it would not show that the client has gone.
  bool has_hung_up() {
    pollfd watched{.fd = socket_.native_handle(), .events = POLLRDHUP};
    return ::poll(&watched, 1, 0) > 0;
  }

  // Closing with bytes unread would reset the connection, and the client might never see the last reply.
  void drain() {
    read([this](std::size_t) { drain(); });
  }

  void write_from(std::size_t offset, Task then) {
    expect_progress();
    auto written = [this, self = shared_from_this(), offset, then = std::move(then)](error_code error,
                                                                                     std::size_t bytes) mutable {
      deadline_.reset();
      if (error) return;
      if (offset + bytes < output_.size()) return write_from(offset + bytes, std::move(then));
      std::string().swap(output_);
      then();
    };
    socket_.async_write_some(asio::buffer(output_) + offset, std::move(written));
  }

  // The timer is set again only when it fires, so that a busy connection pays nothing for it.
  void expect_progress() {
    deadline_ = loop_.now() + stall_timeout_;
    if (!watching_) watch(stall_timeout_);
  }

  void watch(Duration delay) {
    watching_ = true;
    watchdog_.expires_after(delay);
    watchdog_.async_wait([weak = weak_from_this()](error_code) {
      if (const auto self = weak.lock()) self->check_progress();
    });
  }

  void check_progress() {
    watching_ = false;
    if (!deadline_) return;
    if (const Duration left = *deadline_ - loop_.now(); left > Duration::zero()) return watch(left);
    error_code ignored;
    socket_.close(ignored);
  }

  Socket socket_;
  asio::steady_timer watchdog_{socket_.get_executor()};
  std::unique_ptr<Session> session_;
  Loop& loop_;
  Duration stall_timeout_;
  std::optional<Instant> deadline_;
  bool watching_ = false;
  std::string output_;
};

class Server final : public ApiServer {
 public:
  Server(Node& node, std::vector<asio::io_context*> loops, Routes routes)
      : loops_(std::move(loops)), routes_(std::move(routes)) {
    for (std::size_t index = 0; index < node.shard_count(); ++index) {
      Shard& shard = node.shard(index);
      services_.push_back(std::make_unique<Service>(shard.context(), shard.coordinator(), shard.scanner()));
    }
    http::add_stats_route(routes_.http, services_);
  }

  Status open_ports(const Address& for_pb, const Address& for_http) {
    Status opened = open("protobuf", "--pb", for_pb, [this](Service& s) { return pb::new_session(s, routes_.pb); });
    if (!opened) return opened;
    return open("HTTP", "--http", for_http, [this](Service& s) { return http::new_session(s, routes_.http); });
  }

 private:
  using NewSession = std::function<std::unique_ptr<Session>(Service&)>;

  struct Port {
    tcp::acceptor acceptor;
    NewSession new_session;
    std::size_t accepted = 0;
    bool failing = false;
  };

  Status open(std::string_view protocol, std::string_view flag, const Address& address, NewSession new_session) {
    asio::io_context& io = *loops_.front();
    try {
      const auto found = tcp::resolver(io).resolve(address.is_ipv6() ? tcp::v6() : tcp::v4(), address.host,
                                                   std::to_string(address.port), tcp::resolver::numeric_service);
      accept(ports_.emplace_back(Port{tcp::acceptor(io, found.begin()->endpoint()), std::move(new_session)}));
    } catch (const boost::system::system_error& failure) {
      return Error{ErrorCode::io, fmt::format("cannot listen for {} clients on {}: {}; choose another address with {}",
                                              protocol, address.text(), failure.code().message(), flag)};
    }
    return Ok{};
  }

  void accept(Port& port) {
    const std::size_t shard = port.accepted++ % services_.size();
    port.acceptor.async_accept(*loops_[shard], [this, &port, shard](error_code error, Socket socket) {
      if (error) return pause(port, error);
      port.failing = false;
      socket.set_option(tcp::no_delay(true), error);
      socket.set_option(asio::socket_base::keep_alive(true), error);
      services_[shard]->shard().loop.post([&service = *services_[shard], &port,
                                           socket = std::make_shared<Socket>(std::move(socket))] {
        auto connection = std::make_shared<Connection>(std::move(*socket), port.new_session(service), service.shard());
        // A node that is starting makes its first clients wait a moment, rather than refuse them.
        service.shard().view.when_ready([connection](const Status&) { connection->next_request(); });
      });
      accept(port);
    });
  }

  // Usually there are too many open files, and trying again at once would spin.
  void pause(Port& port, error_code error) {
    ShardContext& shard = services_.front()->shard();
    if (!std::exchange(port.failing, true)) shard.log.warning("cannot accept clients for now: {}", error.message());
    shard.loop.after(std::chrono::milliseconds(100), [this, &port] { accept(port); });
  }

  std::vector<asio::io_context*> loops_;
  Routes routes_;
  std::vector<std::unique_ptr<Service>> services_;
  std::list<Port> ports_;
};

}  // namespace

Result<std::unique_ptr<ApiServer>> ApiServer::listen(Node& node, std::vector<asio::io_context*> loops,
                                                     const Address& pb, const Address& http, Routes routes) {
  auto server = std::make_unique<Server>(node, std::move(loops), std::move(routes));
  if (Status opened = server->open_ports(pb, http); !opened) return opened.error();
  return std::unique_ptr<ApiServer>(std::move(server));
}

}  // namespace kindred
