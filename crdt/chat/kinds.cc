#include "crdt/chat/kinds.h"

#include "crdt/chat/mailbox.h"
#include "crdt/chat/message.h"
#include "crdt/chat/privacy.h"

namespace kindred::chat {

const Format* format_named(std::string_view kind) {
  for (const Format* format : {&kRosterFormat, &kPrivacyFormat, &kMailboxFormat, &kMessageFormat}) {
    if (format->kind == kind) return format;
  }
  return nullptr;
}

Result<Content> content_of(const Format& format, const Document& document, const DocumentLimits& limits) {
  auto stored = encode(format, document, limits);
  if (!stored) return stored.error();
  return Content{.value = *std::move(stored), .content_type = "application/json", .content_encoding = "gzip"};
}

}  // namespace kindred::chat
