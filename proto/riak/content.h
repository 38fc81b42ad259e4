#pragma once

#include "crdt/object.h"

// Between RpbContent and Kindred's own types. Each takes its argument's strings, so that no value is copied.
namespace kindred::riak {

class RpbContent;

// What a writer sends.
void fill_message(RpbContent& message, Content content);

// What a reader is shown: the content, with the vtag, the time and whether it is a tombstone.
void fill_message(RpbContent& message, Sibling sibling);

[[nodiscard]] Content take_content(RpbContent& message);

// The dot and the expiry time do not travel, and are left empty.
[[nodiscard]] Sibling take_sibling(RpbContent& message);

}  // namespace kindred::riak
