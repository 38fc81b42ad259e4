#pragma once

#include <string_view>

#include "chat/envelope.h"
#include "crdt/content.h"

namespace kindred::chat {

// The bucket property that says which kind of document a bucket holds.
inline constexpr std::string_view kKindProperty = "document_kind";
inline constexpr std::string_view kNoKind = "none";

[[nodiscard]] std::span<const Format* const> all_formats();

// Null unless it is the kind of one of those.
[[nodiscard]] const Format* format_named(std::string_view kind);

// The subcommand that has the kind's `init`. `kindred archive` is for backups, so that kind has another word.
[[nodiscard]] std::string_view command_for(const Format& format);

// How many first bytes the keys share that are read together. Zero if each key stands alone.
[[nodiscard]] std::size_t placement_prefix_of(const Format& format);

// False for what is plainly other data, such as a document of another kind. A value that is labelled as gzipped JSON
// and cannot be parsed may be a damaged document.
[[nodiscard]] bool may_be_document(const Format& format, const Content& content, const DocumentLimits& limits);

// The encoded document with the content type and encoding that let `curl | gunzip | jq` read it.
Result<Content> content_of(const Format& format, const Document& document, const DocumentLimits& limits = {});

}  // namespace kindred::chat
