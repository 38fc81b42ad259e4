#pragma once

#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/steady_timer.hpp>
#include <deque>

#include "api/http_client/transfer.h"

namespace kindred::http_client {

// Runs transfers to one URL on an event loop, and reuses their handles and connections. Names are looked up on
// libcurl's threads. The loop owns the pool, and destroys it when it has been idle for a while, so keep a weak pointer.
class TransferPool : public std::enable_shared_from_this<TransferPool> {
 public:
  // Is told what Transfer::perform() would have returned.
  using Done = std::function<void(Transfer&, const Status&)>;

  static Result<std::shared_ptr<TransferPool>> open(boost::asio::io_context& io, Options options,
                                                    std::size_t most_idle_connections);
  ~TransferPool();

  // `describe` fills in the request at once. `done` is called after this has returned.
  void start(const std::function<void(Transfer&)>& describe, Done done);

 private:
  struct Slot {
    explicit Slot(const Options& options) : transfer(options) {}

    Transfer transfer;
    Done done;
  };

  TransferPool(boost::asio::io_context& io, Options options, int epoll);

  static Slot* slot_of(CURL* handle);
  static int on_socket(CURL* handle, curl_socket_t socket, int wanted, void* self, void*);
  static int on_timer(CURLM*, long milliseconds, void* self);

  void watch_sockets();
  void watch_idleness();
  void advance_all_soon();
  void advance(curl_socket_t socket, int events);

  Options options_;
  boost::asio::io_context& io_;
  boost::asio::posix::stream_descriptor epoll_;  // Holds libcurl's sockets, so that the loop watches just one.
  boost::asio::steady_timer timer_{io_};
  Instant timer_due_ = Instant::max();
  bool posted_ = false;      // A call of advance() is queued.
  bool all_posted_ = false;  // The same for advance_all_soon().
  boost::asio::steady_timer idle_timer_{io_};
  bool used_ = false;  // Since the idle timer was set.

  std::deque<Slot> slots_;
  std::vector<Slot*> free_;
  CURLM* multi_ = curl_multi_init();
};

}  // namespace kindred::http_client
