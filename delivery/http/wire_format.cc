#include "delivery/http/wire_format.h"

#include <fmt/core.h>

#include <algorithm>

#include "api/http/escaping.h"
#include "api/http/message.h"
#include "base/ascii.h"
#include "delivery/signature.h"

namespace kindred::delivery {

RequestWriter::RequestWriter(const Destination& destination)
    : head_(fmt::format("POST {} HTTP/1.1\r\n", destination.endpoint.target)) {
  http::Headers headers{{"Host", destination.endpoint.authority()}};
  for (const auto& [name, value] : destination.headers) headers.push_back({name, value});
  const auto names_agent = [](const http::Header& header) { return equal_in_any_case(header.name, "User-Agent"); };
  if (std::ranges::none_of(headers, names_agent)) headers.push_back({"User-Agent", "Kindred/" KINDRED_VERSION});
  http::append_headers(head_, headers);
  if (Result<std::string> key = signing_key(destination.secret)) key_ = *std::move(key);
}

std::string RequestWriter::write(const Job& job, std::uint32_t attempt, WallTime now) const {
  constexpr std::size_t kRoomForHeaders = 512;
  const std::string id = job.id.text();
  const std::int64_t seconds = std::chrono::floor<std::chrono::seconds>(now).time_since_epoch().count();
  std::string bytes;
  bytes.reserve(head_.size() + kRoomForHeaders + job.payload.size());
  bytes += head_;
  bytes += fmt::format(
      "Content-Type: {}\r\nContent-Length: {}\r\nIdempotency-Key: {}\r\nWebhook-Id: {}\r\n"
      "Webhook-Timestamp: {}\r\nKindred-Source: {}\r\nKindred-Attempt: {}\r\n",
      job.content_type.empty() ? "application/octet-stream" : http::escape_header_value(job.content_type),
      job.payload.size(), id, id, seconds, http::escape(job.source), attempt);
  if (!job.content_encoding.empty()) http::append_headers(bytes, {{"Content-Encoding", job.content_encoding}});
  if (!key_.empty()) bytes.append("Webhook-Signature: ").append(signature_of(key_, id, seconds, job.payload)) += "\r\n";
  bytes.append("\r\n").append(job.payload);
  return bytes;
}

std::optional<Duration> parse_retry_after(std::string_view value, WallTime now) {
  if (const auto seconds = parse_integer<std::uint32_t>(trimmed(value))) return std::chrono::seconds(*seconds);
  const std::optional<WallTime> date = http::parse_date(std::string(value));
  return date ? std::optional(*date - now) : std::nullopt;
}

}  // namespace kindred::delivery
