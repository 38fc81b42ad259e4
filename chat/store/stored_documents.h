#pragma once

#include <functional>

#include "chat/envelope.h"
#include "chat/store/key_value.h"

// Between chat documents and key-value requests and replies. Every store uses these.
namespace kindred::chat {

// Told of each damaged sibling that a call passes over, on that call's thread. The error names the key.
using OnDamage = std::function<void(const Error&)>;

struct ReadSiblings {
  std::vector<Document> documents;  // The merge of the sound ones. Several only if the format keeps them apart.
  std::optional<Error> damage;      // If one could not be read. A write with the read's context would destroy it.
};

// Leaves out tombstones. Fails if a sibling is past the limits or has a newer format.
Result<ReadSiblings> read_siblings(const Format& format, const ObjectKey& key, const Fetched& fetched,
                                   const DocumentLimits& limits, const OnDamage& on_damage);

// A write of the document that keeps siblings, names its kind and may be repeated.
Result<Store> store_of(const Format& format, ObjectKey key, const Document& document, std::string context,
                       const DocumentLimits& limits);

// Fails unless an owner of the key is behind the answer.
Result<Fetched> from_an_owner(const ObjectKey& key, Result<Fetched> fetched);

}  // namespace kindred::chat
