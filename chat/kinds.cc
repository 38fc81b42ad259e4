#include "chat/kinds.h"

#include <algorithm>
#include <array>

#include "base/json_text.h"
#include "chat/archive.h"
#include "chat/archive_keys.h"
#include "chat/gzip.h"
#include "chat/mailbox.h"
#include "chat/message.h"
#include "chat/privacy.h"
#include "chat/snowflake.h"

namespace kindred::chat {
namespace {

constexpr std::array kFormats = {&kRosterFormat, &kPrivacyFormat, &kMailboxFormat, &kMessageFormat, &kArchiveFormat};

}  // namespace

std::span<const Format* const> all_formats() { return kFormats; }

std::size_t placement_prefix_of(const Format& format) {
  if (format.kind == "message") return kWindowPrefix;
  return format.kind == "archive" ? ArchiveKeys::kPlayerPrefix : 0;
}

const Format* format_named(std::string_view kind) {
  for (const Format* format : kFormats) {
    if (format->kind == kind) return format;
  }
  return nullptr;
}

std::string_view command_for(const Format& format) { return &format == &kArchiveFormat ? "mam" : format.kind; }

bool may_be_document(const Format& format, const Content& content, const DocumentLimits& limits) {
  auto text = gunzip(content.value, limits.max_bytes);
  const auto json = text ? ParsedJson::parse(*std::move(text), limits.max_depth) : text.error();
  if (!json) return content.content_encoding == "gzip" && content.content_type.starts_with("application/json");
  if (const JsonNode* mod = json->root().find("mod")) {
    const auto* named = std::ranges::find(kFormats, mod->text(), &Format::mod);
    if (named != kFormats.end()) return *named == &format;
  }
  return decode(format, content.value, limits).ok();
}

Result<Content> content_of(const Format& format, const Document& document, const DocumentLimits& limits) {
  auto stored = encode(format, document, limits);
  if (!stored) return stored.error();
  return Content{.value = *std::move(stored), .content_type = "application/json", .content_encoding = "gzip"};
}

}  // namespace kindred::chat
