#include "host/socket_owners.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include <cstring>
#include <system_error>

namespace kindred {
namespace {

// Always that of `lo`. Naming it also finds a socket that is bound to that device.
constexpr std::uint32_t kLoopbackInterface = 1;

union SocketName {
  sockaddr any;
  sockaddr_in v4;
  sockaddr_in6 v6;
};

struct DiagRequest {
  nlmsghdr header;
  inet_diag_req_v2 body;
};

// The attributes that follow are not needed, and the kernel drops what does not fit.
struct DiagReply {
  nlmsghdr header;
  union {
    inet_diag_msg found;
    nlmsgerr failure;
  };
};

bool read_name(decltype(::getsockname) read, int socket, SocketName& name) {
  socklen_t size = sizeof name;
  return read(socket, &name.any, &size) == 0 && (name.any.sa_family == AF_INET || name.any.sa_family == AF_INET6);
}

void copy_name(const SocketName& name, __be32* address, __be16& port) {
  if (name.any.sa_family == AF_INET) {
    std::memcpy(address, &name.v4.sin_addr, sizeof name.v4.sin_addr);
    port = name.v4.sin_port;
  } else {
    std::memcpy(address, &name.v6.sin6_addr, sizeof name.v6.sin6_addr);
    port = name.v6.sin6_port;
  }
}

DiagRequest request_for(const SocketName& theirs, const SocketName& ours) {
  DiagRequest request{
      .header = {.nlmsg_len = sizeof(DiagRequest), .nlmsg_type = SOCK_DIAG_BY_FAMILY, .nlmsg_flags = NLM_F_REQUEST},
      .body = {.sdiag_family = static_cast<std::uint8_t>(theirs.any.sa_family),
               .sdiag_protocol = IPPROTO_TCP,
               .id = {.idiag_if = kLoopbackInterface, .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}}};
  copy_name(theirs, request.body.id.idiag_src, request.body.id.idiag_sport);
  copy_name(ours, request.body.id.idiag_dst, request.body.id.idiag_dport);
  return request;
}

// A socket that no process holds has no inode, and may be reported as root's. Where the connection is gone, the kernel
// may give a socket that listens on its port, or a new one that is connecting from there.
bool is_held_and_connected(const inet_diag_msg& found) {
  const int state = found.idiag_state;
  return found.idiag_inode != 0 && (state == TCP_ESTABLISHED || state == TCP_FIN_WAIT1 || state == TCP_FIN_WAIT2);
}

Error nobody_holds_it() {
  return {ErrorCode::unavailable, "the other end of the connection is closed, or is not on this machine"};
}

Error cannot_ask_kernel(int cause) {
  return {ErrorCode::io, "the kernel's sock_diag cannot say which user is at the other end of the connection: " +
                             std::generic_category().message(cause)};
}

}  // namespace

SocketOwners::~SocketOwners() {
  if (netlink_ >= 0) ::close(netlink_);
}

Result<uid_t> SocketOwners::other_end_of(int socket) {
  SocketName theirs{};
  SocketName ours{};
  if (!read_name(::getpeername, socket, theirs) || !read_name(::getsockname, socket, ours)) return nobody_holds_it();
  if (netlink_ < 0) netlink_ = ::socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_SOCK_DIAG);
  if (netlink_ < 0) return cannot_ask_kernel(errno);

  // The kernel has queued its reply by the time that send() returns.
  const DiagRequest request = request_for(theirs, ours);
  DiagReply reply{};
  if (::send(netlink_, &request, sizeof request, 0) < 0 || ::recv(netlink_, &reply, sizeof reply, 0) < 0) {
    return cannot_ask_kernel(errno);
  }
  if (reply.header.nlmsg_type == NLMSG_ERROR) {
    return reply.failure.error == -ENOENT ? nobody_holds_it() : cannot_ask_kernel(-reply.failure.error);
  }
  if (reply.header.nlmsg_type != SOCK_DIAG_BY_FAMILY || !is_held_and_connected(reply.found)) return nobody_holds_it();

  // Had the connection been reset meanwhile, the answer could be about another user's new one between the same ports.
  if (!read_name(::getpeername, socket, theirs)) return nobody_holds_it();
  return reply.found.idiag_uid;
}

}  // namespace kindred
