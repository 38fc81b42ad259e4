#include "host/name_lookup.h"

#include <netdb.h>

#include <memory>
#include <thread>

#include "base/thread_pool.h"

namespace kindred {
namespace {

constexpr Duration kLookupPause = std::chrono::milliseconds(200);

Result<Address> numeric_address(const Address& address, int flags) {
  const addrinfo hints{.ai_flags = flags, .ai_family = AF_UNSPEC, .ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (const int error = ::getaddrinfo(address.host.c_str(), nullptr, &hints, &first); error != 0) {
    return Error{ErrorCode::unavailable, "cannot look up " + address.host + ": " + ::gai_strerror(error)};
  }
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(first, freeaddrinfo);
  const addrinfo* chosen = first;
  while (chosen != nullptr && chosen->ai_family != AF_INET) chosen = chosen->ai_next;
  if (chosen == nullptr) chosen = first;
  char host[NI_MAXHOST] = "";
  ::getnameinfo(chosen->ai_addr, chosen->ai_addrlen, host, sizeof host, nullptr, 0, NI_NUMERICHOST);
  return Address{host, address.port};
}

}  // namespace

Result<Address> look_up(const Address& address) { return numeric_address(address, 0); }

NameLookup::NameLookup(Address address) : address_(std::move(address)) {
  if (!numeric_address(address_, AI_NUMERICHOST)) return;
  found_ = address_;
  next_lookup_ = Instant::max();
}

const std::optional<Address>& NameLookup::poll(Instant now) {
  if (under_way_.valid() && under_way_.wait_for(Duration::zero()) == std::future_status::ready) {
    const Result<Address> answer = under_way_.get();
    if (answer) found_ = *answer;
    failure_ = answer ? "" : answer.error().message;
    next_lookup_ = now + kLookupPause;
  }
  if (under_way_.valid() || now < next_lookup_) return found_;
  std::promise<Result<Address>> answer;
  std::future<Result<Address>> awaited = answer.get_future();
  try {
    std::thread([address = address_, answer = std::move(answer)]() mutable {
      label_thread("lookup", Urgency::usual);
      answer.set_value(look_up(address));
    }).detach();
    under_way_ = std::move(awaited);
  } catch (const std::system_error& error) {
    failure_ = "cannot start a thread to look up " + address_.host + ": " + error.what();
    next_lookup_ = now + kLookupPause;
  }
  return found_;
}

}  // namespace kindred
