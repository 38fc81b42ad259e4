#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "mdc_repl/snapshot/entry.h"

// What the command line and a node send each other to read and write objects in bulk. Each request is posted to its
// path in the encoding of proto/codec.h, and is safe to send again.
namespace kindred::snapshot {

struct Catalog;

struct GetCatalog {
  static constexpr std::string_view kPath = "/admin/bulk/v1/catalog";
  using Reply = Catalog;
};

// It may be empty and still not be the last.
struct EntryPage {
  std::vector<Entry> entries;
  std::optional<std::string> next;  // For ReadEntries::after. Empty on the last page.
  std::vector<std::string> absent_members;
};

struct ReadEntries {
  static constexpr std::string_view kPath = "/admin/bulk/v1/read";
  using Reply = EntryPage;

  Scope scope;  // No narrower than a bucket.
  std::string after;
};

// What writing an entry does to its key, as readers see it.
enum class Effect : std::uint8_t {
  merged,  // Nobody looked.
  unchanged,
  added,
  changed,
  deleted,
  refused,
};

struct EntryOutcome {
  Effect effect = Effect::merged;
  std::string refusal;

  [[nodiscard]] bool well_formed() const { return effect <= Effect::refused; }
};

struct WriteRules {
  bool dry_run = false;
  bool hand_made = false;                     // The entries may have been edited, so they are checked as puts are.
  std::optional<std::uint64_t> removal_mark;  // The batch is refused unless the cluster's is this.
};

struct EntryWrite {
  Entry entry;
  bool overwrite = false;  // Otherwise it is merged.
};

struct WriteEntries {
  static constexpr std::string_view kPath = "/admin/bulk/v1/write";
  using Reply = std::vector<EntryOutcome>;

  WriteRules rules;
  std::vector<EntryWrite> writes;
};

}  // namespace kindred::snapshot
