#pragma once

#include "chat/store/stored_archive.h"

// The long jobs on an archive. Each can stop at any point and be run again, also by several callers at once.
namespace kindred::chat {

// Stores a batch of the head's messages under their own keys, counts them, and then takes them out of the head. It
// needs a majority of the owners. It does nothing if another writer has taken the lease from `lease_holder`.
Async<Ok> file_waiting_messages(StoredArchive& archive, std::string_view lease_holder, Instant deadline);

// For messages that have been trimmed. Their ids stay claimed for a day, so that a late repeat does not bring one back.
Async<Ok> let_claims_expire(StoredArchive& archive, const std::vector<ArchiveEntry>& entries, Instant deadline);

// Deletes the keys of the messages below `floor`, which must be in the head. False if time ran out first.
Async<bool> erase_trimmed_messages(StoredArchive& archive, const Position& floor, Instant deadline);

}  // namespace kindred::chat
