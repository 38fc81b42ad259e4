#include "node/service/documents.h"

#include <fmt/core.h>

#include <memory>

#include "chat/kinds.h"
#include "node/service/lineage.h"
#include "node/service/sibling_merge.h"
#include "node/view/options.h"

namespace kindred {
namespace {

constexpr std::size_t kLargestReadOnLoop = 256 * kKiB;  // Unzipped.

Status note_parts(const ObjectKey& key, const chat::Format& format, std::size_t max_bytes, Draft& draft) {
  const Result<chat::Document> document = chat::decode(format, draft.content.value, {.max_bytes = max_bytes});
  if (document) {
    draft.parts = parts_of(format, *document);
    return Ok{};
  }
  const ErrorCode code = document.error().code == ErrorCode::too_large ? ErrorCode::too_large : ErrorCode::invalid;
  return Error{code, fmt::format("cannot store {}: its bucket holds {} documents, and this is none: {}", describe(key),
                                 format.kind, document.error().message)};
}

}  // namespace

const DocumentRules kChatDocumentRules{lineage_of, merge_if_crowded};

void read_document(Loop& loop, const ObjectKey& key, Put put, Callback<Put> done) {
  const chat::Format& format = *chat::format_named(put.document_kind);
  Status read = note_parts(key, format, kLargestReadOnLoop, put.drafts.front());
  if (read) return done(std::move(put));
  if (read.error().code != ErrorCode::too_large) return done(read.error());

  const auto held = std::make_shared<std::pair<Put, Status>>(std::move(put), Ok{});
  loop.offload(
      Lane::scan,
      [held, key, &format] {
        held->second = note_parts(key, format, chat::DocumentLimits().max_bytes, held->first.drafts.front());
      },
      [held, done = std::move(done)] { held->second ? done(std::move(held->first)) : done(held->second.error()); });
}

}  // namespace kindred
