#include "delivery/http/definition.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/url/parse.hpp>
#include <cmath>
#include <set>

#include "base/ascii.h"
#include "base/text.h"
#include "tls/context.h"

namespace kindred::delivery {
namespace {

namespace urls = boost::urls;

Error invalid(std::string why) { return {ErrorCode::invalid, std::move(why)}; }

Result<Endpoint> parse_url(const std::string& text) {
  const auto url = urls::parse_uri(text);
  const bool tls = url && url->scheme_id() == urls::scheme::https;
  if (!url || (!tls && url->scheme_id() != urls::scheme::http) || url->encoded_host().empty()) {
    return invalid("the URL must be like https://push.example.com/path, with any spaces and the like percent-escaped");
  }
  if (url->has_userinfo()) return invalid("the URL may hold no user or password; give an Authorization header");
  const std::string digits = !url->port().empty() ? std::string(url->port()) : tls ? "443" : "80";
  const std::uint16_t port = parse_integer<std::uint16_t>(digits).value_or(0);
  if (port == 0) return invalid("the URL's port must be from 1 to 65535");
  const std::string host = url->host_address();
  if (printable(host) != host || host.find(' ') != std::string::npos) {
    return invalid("the URL's host must be an address, or a name of up to 200 plain characters");
  }
  const std::string target(url->encoded_target());
  return Endpoint{tls, host, port, target.starts_with('/') ? target : "/" + target};
}

Status read_policy_field(Policy& policy, const std::string& name, const Json& value) {
  for (const auto& field : count_fields()) {
    if (name != field.name) continue;
    if (value != Json(value.count())) return invalid(name + " must be a whole number");
    policy.*field.member = value.count();
    return Ok{};
  }
  for (const auto& field : duration_fields()) {
    if (name != std::string(field.name) + "_seconds") continue;
    if (value.if_integer() == nullptr && value.if_real() == nullptr) return invalid(name + " must be a number");
    policy.*field.member = Duration(std::llround(std::clamp(value.number(), 0.0, 1e10) * 1e6));
    return Ok{};
  }
  return invalid("a destination has no setting named " + quote(name));
}

// The definition so far.
struct Draft {
  Destination destination;
  std::map<std::string, std::string> inherited;  // The earlier headers that the body has not named.
};

Status read_headers(Draft& draft, const Json& headers) {
  if (headers == Json()) {
    draft.inherited.clear();
    return Ok{};
  }
  if (headers.if_object() == nullptr) return invalid("headers must be an object");
  std::set<std::string> named;
  for (const auto& [name, value] : *headers.if_object()) {
    const std::string lower = lower_case(name);
    if (!named.insert(lower).second) return invalid("a header is given twice");
    std::erase_if(draft.inherited, [&lower](const auto& header) { return lower_case(header.first) == lower; });
    if (value == Json()) continue;
    if (value.if_string() == nullptr) return invalid("each header's value must be text, or null to remove it");
    draft.destination.headers[name] = value.text();
  }
  return Ok{};
}

Status read_member(Draft& draft, const std::string& name, const Json& value) {
  Destination& destination = draft.destination;
  if (name == "headers") return read_headers(draft, value);
  if (name == "url") {
    Result<Endpoint> endpoint = parse_url(value.text());
    if (!endpoint) return endpoint.error();
    destination.endpoint = *std::move(endpoint);
    return Ok{};
  }
  if (name != "secret" && name != "ca") return read_policy_field(destination.policy, name, value);
  if (value != Json() && value.if_string() == nullptr) return invalid(name + " must be text, or null to remove it");
  (name == "secret" ? destination.secret : destination.authorities) = value.text();
  return Ok{};
}

}  // namespace

Result<Destination> apply_definition(const std::string& name, std::optional<Destination> present, const Json& body) {
  if (body.if_object() == nullptr) return invalid(R"(expected {"url": "https://..."})");
  if (!present && !body["url"])
    return invalid("there is no destination named " + quote(name) + "; a new one needs a URL");
  Draft draft{std::move(present).value_or(Destination{.name = name})};
  Destination& destination = draft.destination;
  const Endpoint former = destination.endpoint;
  draft.inherited.swap(destination.headers);
  for (const auto& [member, value] : *body.if_object()) {
    if (Status read = read_member(draft, member, value); !read) return read.error();
  }
  // A header is often a token, which the new receiver could use at the old one. The secret itself is never sent.
  if (!draft.inherited.empty() && !destination.endpoint.is_as_trusted_as(former)) {
    return invalid(
        fmt::format("the header {0} was given for {1}, and is not passed on to {2} unasked; give it again, "
                    "or remove it with --remove-header {0}",
                    draft.inherited.begin()->first, former.origin(), destination.endpoint.origin()));
  }
  destination.headers.merge(draft.inherited);
  if (destination.authorities.empty()) return destination;
  if (const auto trust = tls::Context::for_client_trusting(destination.authorities); !trust) return trust.error();
  return destination;
}

}  // namespace kindred::delivery
