#include "node/store/rebuild_rows.h"

#include <array>

#include "node/db/rebuild.h"
#include "node/store/filing.h"
#include "node/store/outbox.h"
#include "proto/codec.h"

namespace kindred {
namespace {

// Something that is known of a key. They are sorted by key, then from the latest on, and then by source.
struct Sighting {
  enum class Source : std::uint8_t {
    version_row,  // It gives only the arc, which an object's row does not hold.
    entry,
    old_row,
  };

  Source source{};
  Arc arc = 0;
  std::string_view row;  // An ObjectValue. Empty for a marker.
};

class StoreRebuild {
 public:
  explicit StoreRebuild(Rebuild& rebuild) : rebuild_(rebuild) {}

  Status run() {
    const bool has_gap = rebuild_.has_gap();
    read_resident_rows();
    rebuild_.for_each_entry(std::bind_front(&StoreRebuild::add_entry, this));
    Result<ArcSet> inexact = find_inexact_arcs();
    // Old rows may be out of date, so they are used only where the log is not enough.
    if (inexact && !inexact->empty()) {
      with_old_rows_ = *inexact;
      if (Status read = rebuild_.for_each_old_row(std::bind_front(&StoreRebuild::add_old_row, this)); !read)
        return read;
      inexact = find_inexact_arcs();
    }
    if (!inexact) return inexact.error();
    if (Status filed = for_each_latest(std::bind_front(&StoreRebuild::file, this)); !filed) return filed;
    write_resident_rows(has_gap ? ArcSet::all() : *inexact);
    return Ok{};
  }

 private:
  using Visitor = std::function<void(const ObjectKey&, const Sighting&, const ObjectValue&)>;

  void read_resident_rows() {
    ResidentRows& rows = rebuild_.resident();
    for (const auto& [name, value] : rows) {
      if (name.starts_with(static_cast<char>(Table::summary))) expected_.load(name.substr(1), value);
      if (name.starts_with(static_cast<char>(Table::outbox_count))) destinations_.push_back(name.substr(1));
    }
    std::erase_if(rows, [](const auto& row) { return row.first.starts_with(static_cast<char>(Table::summary)); });
  }

  void add(std::string_view name, std::uint64_t sequence, const Sighting& sighting) {
    rebuild_.scratch().put(
        RowName(Table::live).part(name).number(~sequence, 8).number(static_cast<int>(sighting.source), 1).tail(),
        codec::encode(sighting));
  }

  void add_entry(LogPlace place, std::string_view body) {
    const std::optional<LogEntry> entry = LogEntry::parse(body);
    if (!entry) return;
    const EntryHeading& heading = entry->heading;
    std::string row;
    if (entry->is_marker()) {
      rebuild_.space().add_marker(place, heading.first_file());
    } else if (const Result<Object> object = codec::decode<Object>(entry->object)) {
      const ObjectHeader header = header_of(RowParts(heading.name).key(), *object, heading.group, heading.time);
      row = row_value(header, *object, entry->object, place, heading.sequence);
    }
    add(heading.name, heading.sequence, {Sighting::Source::entry, heading.arc, row});
  }

  void add_old_row(std::string_view row, std::string_view value) {
    const auto table = static_cast<Table>(row.front());
    RowParts parts(row.substr(1));
    if (table == Table::version) {
      const auto arc = static_cast<Arc>(parts.number(2) % kArcCount);
      parts.number(8);
      const std::string_view name = parts.tail();
      if (arc != arc_of(parts.key())) add(name, UINT64_MAX, {Sighting::Source::version_row, arc});
    } else if (table == Table::live || table == Table::dead) {
      const Result<ObjectValue> stored = codec::decode<ObjectValue>(value);
      if (stored) add(row.substr(1), stored->sequence, {Sighting::Source::old_row, arc_of(parts.key()), value});
    }
  }

  Status for_each_latest(const Visitor& visit) {
    if (Status sorted = rebuild_.scratch().flush(); !sorted) return sorted;
    Cursor cursor = rebuild_.scratch_rows();
    std::string name;
    std::optional<Arc> arc;
    bool decided = false;
    for (cursor.seek(""); cursor.valid(); cursor.next()) {
      if (std::string next = RowParts(cursor.row().substr(1)).part(); next != name) {
        name = std::move(next);
        arc.reset();
        decided = false;
      }
      Result<Sighting> sighting = codec::decode<Sighting>(cursor.value());
      if (!sighting || decided) continue;
      if (sighting->source == Sighting::Source::version_row) arc = sighting->arc;
      if (sighting->source == Sighting::Source::old_row) sighting->arc = arc.value_or(sighting->arc);
      decided = sighting->source == Sighting::Source::entry ||
                (sighting->source == Sighting::Source::old_row && with_old_rows_.contains(sighting->arc));
      if (!decided) continue;
      if (const Result<ObjectValue> value = codec::decode<ObjectValue>(sighting->row)) {
        visit(RowParts(name).key(), *sighting, *value);
      }
    }
    return cursor.status();
  }

  Result<ArcSet> find_inexact_arcs() {
    std::array<std::uint64_t, kArcCount> digests{};
    const Status read = for_each_latest([&digests](const ObjectKey&, const Sighting& found, const ObjectValue& value) {
      digests.at(found.arc) ^= value.header.version.digest;
    });
    if (!read) return read.error();
    ArcSet inexact;
    for (Arc arc = 0; arc < kArcCount; ++arc) {
      if (digests.at(arc) != expected_.of(arc, 0, UINT8_MAX).digest) inexact.insert(arc);
    }
    return inexact;
  }

  void file(const ObjectKey& key, const Sighting& found, const ObjectValue& value) {
    Result<Object> object = codec::decode<Object>(value.object);
    if (!object) return;
    ObjectHeader header = value.header;
    std::string row(found.row);
    if (found.source == Sighting::Source::entry) {
      rebuild_.space().change(value.place->file).live += value.place->size;
    } else {
      // Its entry would have come first, had there been a sound one.
      if (value.is_outline) lose_values(*object);
      header = header_of(key, *object, header.version.group, header.filed_at);
      row = row_value(header, *object, codec::encode(*object), std::nullopt, value.sequence);
      all_logged_ = false;
    }
    const PutRow put = std::bind_front(&IndexWriter::put, &rebuild_.index());
    put_rows(key, found.arc, header, *object, std::move(row), put);
    summaries_.add(found.arc, header, object->has_live_sibling(header.filed_at));
    // The log does not say which keys a destination was owed, so it is owed them all.
    for (const std::string& destination : destinations_) {
      put(RowName(Table::outbox).part(destination).key(key), codec::encode(OutboxEntry{0, header.filed_at}));
    }
  }

  void write_resident_rows(const ArcSet& doubtful) {
    ResidentRows& rows = rebuild_.resident();
    for (Arc arc = 0; arc < kArcCount; ++arc) {
      summaries_.save(arc, [&rows](std::string name, std::string value) { rows[std::move(name)] = std::move(value); });
    }
    const std::uint64_t keys = summaries_.total().keys();
    for (const std::string& destination : destinations_) {
      apply_change(rows, RowName(Table::outbox_count).tail(destination), keys > 0 ? codec::encode(keys) : RowChange());
    }
    const bool has_state = rows.contains(state_row());
    if (!has_state && keys == 0) return;
    Result<StoreState> state = codec::decode<StoreState>(rows[state_row()]);
    if (!state) state = StoreState{.doubtful = ArcSet::all()};
    state->doubtful.merge(doubtful);
    state->filed_under.clear();
    state->all_logged = all_logged_;
    rows[state_row()] = codec::encode(*state);
  }

  Rebuild& rebuild_;
  Summaries expected_;
  Summaries summaries_;
  std::vector<std::string> destinations_;
  ArcSet with_old_rows_;
  bool all_logged_ = true;
};

}  // namespace

DatabaseOptions store_database(std::string path, std::uint64_t memory_bytes) {
  return {.path = std::move(path),
          .memory_bytes = memory_bytes,
          .classify = class_of_table,
          .rebuild_rows = [](Rebuild& rebuild) { return StoreRebuild(rebuild).run(); }};
}

}  // namespace kindred
