#include "api/http_client/transfer_pool.h"

#include <sys/epoll.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <utility>

namespace kindred::http_client {
namespace {

using boost::system::error_code;

constexpr Duration kKeepIdle = std::chrono::seconds(30);

}  // namespace

Result<std::shared_ptr<TransferPool>> TransferPool::open(boost::asio::io_context& io, Options options,
                                                         std::size_t most_idle_connections) {
  [[maybe_unused]] static const CURLcode kStarted = curl_global_init(CURL_GLOBAL_DEFAULT);
  const int epoll = epoll_create1(EPOLL_CLOEXEC);
  if (epoll < 0) return Error{ErrorCode::unavailable, "cannot connect: " + std::generic_category().message(errno)};
  std::shared_ptr<TransferPool> pool(new TransferPool(io, std::move(options), epoll));
  curl_multi_setopt(pool->multi_, CURLMOPT_MAXCONNECTS, static_cast<long>(most_idle_connections));
  pool->watch_sockets();
  pool->watch_idleness();
  return pool;
}

TransferPool::TransferPool(boost::asio::io_context& io, Options options, int epoll)
    : options_(std::move(options)), io_(io), epoll_(io, epoll) {
  if (multi_ == nullptr) throw std::bad_alloc();
  curl_multi_setopt(multi_, CURLMOPT_SOCKETFUNCTION, on_socket);
  curl_multi_setopt(multi_, CURLMOPT_SOCKETDATA, this);
  curl_multi_setopt(multi_, CURLMOPT_TIMERFUNCTION, on_timer);
  curl_multi_setopt(multi_, CURLMOPT_TIMERDATA, this);
}

TransferPool::~TransferPool() {
  curl_multi_setopt(multi_, CURLMOPT_TIMERFUNCTION, nullptr);
  for (Slot& slot : slots_) curl_multi_remove_handle(multi_, slot.transfer.handle_.get());
  curl_multi_cleanup(multi_);
}

void TransferPool::start(const std::function<void(Transfer&)>& describe, Done done) {
  if (free_.empty()) {
    free_.push_back(&slots_.emplace_back(options_));
    free_.back()->transfer.set(CURLOPT_PRIVATE, free_.back());
  }
  Slot& slot = *free_.back();
  free_.pop_back();
  used_ = true;
  slot.done = std::move(done);
  describe(slot.transfer);
  if (curl_multi_add_handle(multi_, slot.transfer.prepare()) != CURLM_OK) throw std::bad_alloc();
}

TransferPool::Slot* TransferPool::slot_of(CURL* handle) {
  Slot* slot = nullptr;
  curl_easy_getinfo(handle, CURLINFO_PRIVATE, &slot);
  return slot;
}

// A socket that cannot be watched leaves its transfer to time out.
int TransferPool::on_socket(CURL* handle, curl_socket_t socket, int wanted, void* self, void*) {
  TransferPool& pool = *static_cast<TransferPool*>(self);
  const int epoll = pool.epoll_.native_handle();
  epoll_event event{(wanted & CURL_POLL_IN ? EPOLLIN : 0U) | (wanted & CURL_POLL_OUT ? EPOLLOUT : 0U), {.fd = socket}};
  if (wanted == CURL_POLL_REMOVE) {
    epoll_ctl(epoll, EPOLL_CTL_DEL, socket, nullptr);
    if (const Slot* slot = slot_of(handle); slot != nullptr && !slot->transfer.sent_) pool.advance_all_soon();
  } else if (epoll_ctl(epoll, EPOLL_CTL_ADD, socket, &event) != 0) {
    epoll_ctl(epoll, EPOLL_CTL_MOD, socket, &event);
  }
  return 0;
}

// The timer is only ever set earlier, which spares a busy pool the system calls. After an early call, libcurl asks
// again.
int TransferPool::on_timer(CURLM*, long milliseconds, void* self) {
  TransferPool& pool = *static_cast<TransferPool*>(self);
  const Instant due =
      std::chrono::floor<Duration>(std::chrono::steady_clock::now()) + std::chrono::milliseconds(milliseconds);
  if (milliseconds == 0 && !std::exchange(pool.posted_, true)) {
    boost::asio::post(pool.io_, [kept = pool.shared_from_this()] {
      kept->posted_ = false;
      kept->advance(CURL_SOCKET_TIMEOUT, 0);
    });
  } else if (milliseconds > 0 && due < pool.timer_due_) {
    pool.timer_due_ = due;
    pool.timer_.expires_at(due);
    pool.timer_.async_wait([weak = pool.weak_from_this()](error_code cancelled) {
      const std::shared_ptr<TransferPool> kept = weak.lock();
      if (cancelled || !kept) return;
      kept->timer_due_ = Instant::max();
      kept->advance(CURL_SOCKET_TIMEOUT, 0);
    });
  }
  return 0;
}

void TransferPool::watch_sockets() {
  epoll_.async_wait(boost::asio::posix::stream_descriptor::wait_read, [weak = weak_from_this()](error_code) {
    const std::shared_ptr<TransferPool> self = weak.lock();
    if (!self) return;
    std::array<epoll_event, 64> ready;
    const int count = epoll_wait(self->epoll_.native_handle(), ready.data(), ready.size(), 0);
    for (const epoll_event* event = ready.data(); event < ready.data() + std::max(count, 0); ++event) {
      // A broken socket counts as readable, since an answer may have come before it broke.
      self->advance(event->data.fd, (event->events & ~EPOLLOUT ? CURL_CSELECT_IN : 0) |
                                        (event->events & EPOLLOUT ? CURL_CSELECT_OUT : 0));
    }
    self->watch_sockets();
  });
}

// This wait is what keeps the pool alive.
void TransferPool::watch_idleness() {
  idle_timer_.expires_after(kKeepIdle);
  idle_timer_.async_wait([self = shared_from_this()](error_code) {
    if (std::exchange(self->used_, false) || self->free_.size() < self->slots_.size()) self->watch_idleness();
  });
}

// When libcurl 7.88 gives up on one address of a name, it waits for no socket and sets no timer before it tries the
// next. Only a call that runs every transfer makes it go on.
void TransferPool::advance_all_soon() {
  if (std::exchange(all_posted_, true)) return;
  boost::asio::post(io_, [weak = weak_from_this()] {
    const std::shared_ptr<TransferPool> self = weak.lock();
    if (!self) return;
    self->all_posted_ = false;
    int running = 0;
    CURL_IGNORE_DEPRECATION(curl_multi_socket_all(self->multi_, &running);)
    self->advance(CURL_SOCKET_TIMEOUT, 0);
  });
}

void TransferPool::advance(curl_socket_t socket, int events) {
  int count = 0;
  curl_multi_socket_action(multi_, socket, events, &count);
  while (const CURLMsg* ended = curl_multi_info_read(multi_, &count)) {
    const CURLcode code = ended->data.result;
    Slot* slot = slot_of(ended->easy_handle);
    curl_multi_remove_handle(multi_, ended->easy_handle);
    std::exchange(slot->done, nullptr)(slot->transfer, slot->transfer.finish(code));
    free_.push_back(slot);
  }
}

}  // namespace kindred::http_client
