#pragma once

#include "chat/store/archives.h"
#include "chat/store/stored_archive.h"

namespace kindred::chat {

Status check_query(const ArchiveQuery& query);

// The head must have been read first. A message that has left it since is then among the filed ones.
Async<ArchivePage> read_page(StoredArchive& archive, const ArchiveHead& head, const ArchiveQuery& query,
                             Instant deadline);

}  // namespace kindred::chat
