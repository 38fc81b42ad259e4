#include "chat/store/stored_documents.h"

#include "chat/kinds.h"

namespace kindred::chat {
namespace {

std::string document_at(const Format& format, const ObjectKey& key) {
  return "the " + std::string(format.kind) + " document at " + describe(key);
}

void merge_or_add(const Format& format, std::vector<Document>& documents, Document sibling) {
  for (Document& document : documents) {
    if (merge_into(format, document, sibling)) return;
  }
  documents.push_back(std::move(sibling));
}

}  // namespace

Result<ReadSiblings> read_siblings(const Format& format, const ObjectKey& key, const Fetched& fetched,
                                   const DocumentLimits& limits, const OnDamage& on_damage) {
  std::vector<std::string_view> values;
  for (const Sibling& sibling : fetched.siblings) {
    if (!sibling.is_deleted()) values.emplace_back(sibling.content.value);
  }
  ReadSiblings read;
  // Reading them together is faster, because it skips what they repeat.
  if (values.size() > 1 && format.keep_apart == nullptr) {
    if (auto merged = merge_siblings(format, values, limits)) {
      read.documents.push_back(*std::move(merged));
      return read;
    }
  }
  for (const std::string_view value : values) {
    auto sibling = decode(format, value, limits);
    if (sibling) {
      merge_or_add(format, read.documents, *std::move(sibling));
      continue;
    }
    read.damage =
        Error{sibling.error().code, (values.size() > 1 ? "a sibling of " : "") + document_at(format, key) +
                                        " cannot be read: " + sibling.error().message +
                                        ". It is left as it is; if this is the right bucket, mend or delete it"};
    if (read.damage->code != ErrorCode::damaged) return *read.damage;
    if (on_damage) on_damage(*read.damage);
  }
  return read;
}

Result<Store> store_of(const Format& format, ObjectKey key, const Document& document, std::string context,
                       const DocumentLimits& limits) {
  auto content = content_of(format, document, limits);
  if (!content) {
    return Error{content.error().code, document_at(format, key) + " cannot be written: " + content.error().message};
  }
  return Store{.key = std::move(key),
               .content = *std::move(content),
               .context = std::move(context),
               .keep_siblings = true,
               .repeatable = true,
               .document_kind = std::string(format.kind)};
}

Result<Fetched> from_an_owner(const ObjectKey& key, Result<Fetched> fetched) {
  if (fetched && fetched->partial) {
    return Error{ErrorCode::unavailable,
                 "the owners of " + describe(key) + " are down or have lost data; `kindred status` says which"};
  }
  return fetched;
}

}  // namespace kindred::chat
