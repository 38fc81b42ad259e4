#include "api/http/header_rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/ascii.h"
#include "base/text.h"

namespace kindred::http {
namespace {

constexpr auto kSingleHeaders = std::to_array<std::string_view>(
    {"Host", "Authorization", "Content-Type", "Content-MD5", "Idempotency-Key", "X-Riak-Vclock",
     "X-Riak-If-Not-Modified", "If-Modified-Since", "If-Unmodified-Since"});

constexpr std::array kMethodOverrides{"X-HTTP-Method-Override", "X-HTTP-Method", "X-Method-Override"};

std::optional<Response> drop_repeats(Headers& headers) {
  std::array<std::optional<std::size_t>, kSingleHeaders.size()> first{};
  std::size_t kept = 0;
  for (std::size_t next = 0; next < headers.size(); ++next) {
    const auto is_it = [&](std::string_view name) { return equal_in_any_case(name, headers[next].name); };
    if (const auto* single = std::ranges::find_if(kSingleHeaders, is_it); single != kSingleHeaders.end()) {
      std::optional<std::size_t>& earlier = first[static_cast<std::size_t>(single - kSingleHeaders.begin())];
      if (earlier && headers[*earlier].value == headers[next].value) continue;
      if (earlier) return text_response(400, fmt::format("the header {} has two values; send one", *single));
      earlier = kept;
    }
    if (kept != next) headers[kept] = std::move(headers[next]);
    ++kept;
  }
  headers.resize(kept);
  return std::nullopt;
}

// The parser would take a body with any other last coding for no body, and would not undo a coding before `chunked`.
std::optional<Response> refusal_of_codings(const Request& request, bool supports_chunked) {
  const std::optional<std::string> codings = request.header("Transfer-Encoding");
  if (!codings) return std::nullopt;
  if (!supports_chunked || request.header("Content-Length")) {
    return text_response(400, "Transfer-Encoding needs HTTP/1.1 and no Content-Length; send only one of the two");
  }
  if (equal_in_any_case(*codings, "chunked")) return std::nullopt;
  const bool ends_in_chunks = equal_in_any_case(trimmed(split(*codings, ",").back()), "chunked");
  return text_response(ends_in_chunks ? 501 : 400,
                       fmt::format("Transfer-Encoding may only be chunked, not {}; for a compressed value, send "
                                   "Content-Encoding",
                                   quote(*codings)));
}

}  // namespace

std::optional<Response> refusal_of_head(Request& request, bool supports_chunked) {
  if (request.method == "CONNECT") return text_response(400, "this is a Kindred node, and not a proxy");
  if (std::optional<Response> refusal = drop_repeats(request.headers)) return refusal;
  if (std::optional<Response> refusal = refusal_of_codings(request, supports_chunked)) return refusal;
  if (request.header("Content-Range")) {
    return text_response(400, "Content-Range is not supported: a write replaces the whole value, so send all of it");
  }
  if (const auto wish = request.header("Expect"); wish && !wish->empty() && !equal_in_any_case(*wish, "100-continue")) {
    return text_response(417, "Expect may only be 100-continue, not " + quote(*wish));
  }
  for (const char* name : kMethodOverrides) {
    if (const auto method = request.header(name); method && !equal_in_any_case(*method, request.method)) {
      return text_response(400, fmt::format("{} is not supported; send {} as the method itself", name, quote(*method)));
    }
  }
  return std::nullopt;
}

bool belongs_in_head(std::string_view name) {
  constexpr std::array kPrefixes{"X-Riak-", "If-", "Content-", "Transfer-", "Link", "Idempotency-"};
  return std::ranges::any_of(kPrefixes, [name](const char* prefix) { return starts_in_any_case(name, prefix); });
}

}  // namespace kindred::http
