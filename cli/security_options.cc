#include "cli/security_options.h"

#include <netdb.h>
#include <netinet/in.h>

#include <memory>

#include "cli/login.h"

namespace kindred {
namespace {

bool is_loopback(const addrinfo& found) {
  if (found.ai_family == AF_INET6)
    return IN6_IS_ADDR_LOOPBACK(&reinterpret_cast<sockaddr_in6*>(found.ai_addr)->sin6_addr);
  return ntohl(reinterpret_cast<sockaddr_in*>(found.ai_addr)->sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

// A name that means nothing here may still be one that can be listened on, such as an interface's.
bool is_only_loopback(const Address& address) {
  addrinfo* first = nullptr;
  if (::getaddrinfo(address.host.c_str(), nullptr, nullptr, &first) != 0) return false;
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(first, freeaddrinfo);
  for (const addrinfo* found = first; found != nullptr; found = found->ai_next) {
    if (!is_loopback(*found)) return false;
  }
  return true;
}

// Those that would serve anybody, each with its way out.
std::vector<std::string> unguarded_ports(const ServerOptions& options) {
  std::vector<std::string> ports;
  const auto note = [&](const char* flag, const Address& address, bool guarded, const char* guard) {
    if (guarded || (!options.security.insecure && is_only_loopback(address))) return;
    ports.push_back(fmt::format("{} {} lacks {}", flag, address.text(), guard));
  };
  note("--pb", options.pb, options.security.is_on(), "--tls-cert and --tls-key");
  note("--http", options.http, options.security.is_on(), "--tls-cert and --tls-key");
  note("--peer", options.peer, !options.link_key.empty(), "--link-key");
  return ports;
}

}  // namespace

std::vector<Option> security_flags() {
  return {{"--tls-cert", "A PEM file with the node's certificate; with it, clients must use TLS and log in"},
          {"--tls-key", "A PEM file with that certificate's key; both are loaded again when they change"},
          {"--root-password-file", "A file with the password of `root`, an administrator whom only this node knows"},
          {"--http-names", "Further host names by which plain HTTP may reach this node: NAME,..."},
          {"--insecure", "Let ports without --tls-cert or --link-key serve anybody, here and beyond loopback",
           OptionKind::flag}};
}

Status read_security(const Arguments& arguments, ServerOptions& options) {
  for (const char* flag : {"--tls-cert", "--tls-key", "--root-password-file"}) {
    if (arguments.find(flag) == "")
      return Error{ErrorCode::invalid, fmt::format("{} is empty: give a file's path", flag)};
  }
  SecurityOptions& security = options.security;
  security = {.certificate_file = arguments.find("--tls-cert").value_or(""),
              .key_file = arguments.find("--tls-key").value_or(""),
              .http_names = split_list(arguments.find("--http-names").value_or("")),
              .insecure = arguments.given("--insecure")};
  if (const Result<Address> own = Address::parse(options.node.http_address)) security.http_names.push_back(own->host);
  if (security.certificate_file.empty() != security.key_file.empty()) {
    return Error{ErrorCode::invalid, "--tls-cert and --tls-key go together; they may name the same file"};
  }
  if (const auto file = arguments.find("--root-password-file")) {
    if (!security.is_on()) {
      return Error{ErrorCode::invalid,
                   "--root-password-file needs --tls-cert and --tls-key, or nobody is asked to log in"};
    }
    Result<std::string> password = read_password_file(*file);
    if (!password) return password.error();
    security.root_password = *std::move(password);
  }

  for (const std::string& port : unguarded_ports(options)) {
    options.exposure += (options.exposure.empty() ? "" : "; ") + port;
  }
  if (options.exposure.empty() || security.insecure) return Ok{};
  return Error{ErrorCode::invalid,
               fmt::format("whoever can reach this machine could read and change all data: {}. Add what is lacking, or "
                           "give --insecure if you trust the whole network",
                           options.exposure)};
}

}  // namespace kindred
