#include <algorithm>
#include <array>

#include "base/text.h"
#include "crdt/chat/calendar.h"
#include "crdt/chat/envelope.h"
#include "crdt/chat/gzip.h"
#include "crdt/chat/json.h"

namespace kindred::chat {
namespace {

constexpr std::array<std::string_view, 5> kOwnMembers = {"v", "log", "val", "ts", "stamps"};

constexpr std::size_t kUsualFields = 6;

Error damaged(std::string cause) { return {ErrorCode::damaged, std::move(cause)}; }
Error bad_stamps() { return damaged("its \"stamps\" do not fit its \"val\"; was one changed without the other?"); }

Error too_many_fields() {
  return {ErrorCode::too_large, "one of its entries has more than " + std::to_string(Fields::kMax) + " fields"};
}

bool contains(std::span<const std::string_view> names, std::string_view name) {
  return std::ranges::any_of(names, [name](std::string_view each) { return same_name(each, name); });
}

Value value_of(const JsonNode& json) {
  return json.is(JsonKind::string) ? Value::of(json.text()) : Value{false, json.canonical()};
}

class EnvelopeReader {
 public:
  EnvelopeReader(const Format& format, const JsonNode& root)
      : format_(format), root_(root), stamps_(root.find("stamps")) {}

  Result<Document> read() && {
    if (Status shape = check_shape(); !shape) return shape.error();
    if (const JsonNode* ts = root_.find("ts")) {
      const auto time = time_of(*ts);
      if (!time) return damaged("its \"ts\" is not a time in microseconds");
      base_ = std::max(*time, kDawn);
    }
    for (const auto step : {&EnvelopeReader::read_members, &EnvelopeReader::read_val, &EnvelopeReader::read_removals,
                            &EnvelopeReader::read_log}) {
      if (Status status = (this->*step)(); !status) return status.error();
    }
    for (auto& [id, entry] : document_.entries) {
      if (entry.removed != kNever) entry.tidy();
    }
    return std::move(document_);
  }

 private:
  struct Change {
    WallTime time;
    std::string_view type;
    const JsonNode* val;
  };

  Status check_shape() const {
    if (!root_.is(JsonKind::object)) return damaged("it is not a JSON object");
    if (const JsonNode* v = root_.find("v")) {
      const auto version = v->integer();
      if (!version) return damaged("its \"v\" is not a number");
      if (*version > kEnvelopeVersion) {
        return Error{ErrorCode::unsupported, "it has format version " + std::to_string(*version) +
                                                 " and this release reads up to " + std::to_string(kEnvelopeVersion)};
      }
    }
    if (root_.find("val") == nullptr && root_.find("log") == nullptr) {
      return damaged("it has no \"val\" and no \"log\"");
    }
    for (const std::string_view name : {"val", "log"}) {
      const JsonNode* list = root_.find(name);
      if (list != nullptr && !list->is(JsonKind::array)) return damaged("its " + quote(name) + " is not an array");
    }
    if (stamps_ != nullptr && !stamps_->is(JsonKind::object)) return bad_stamps();
    return Ok{};
  }

  // Every time that is read passes through here, which keeps `latest` above them all.
  std::optional<WallTime> time_of(const JsonNode& json, WallTime origin = kNever) {
    const auto offset = json.integer();
    if (!offset || Duration(*offset) < kNever - origin || Duration(*offset) > kLastTime - origin) return std::nullopt;
    const WallTime time = origin + Duration(*offset);
    document_.latest = std::max(document_.latest, time);
    return time;
  }

  [[nodiscard]] const JsonNode* stamps(std::string_view part) const {
    return stamps_ != nullptr ? stamps_->find(part) : nullptr;
  }

  Status read_members() {
    std::map<std::string_view, WallTime> written;
    if (const JsonNode* times = stamps("members")) {
      for (const JsonNode& member : *times) {
        const auto time = time_of(member);
        if (!time) return bad_stamps();
        written[member.name()] = *time;
      }
    }
    for (const JsonNode& member : root_) {
      if (contains(kOwnMembers, member.name()) || (member.name() == "mod" && member.text() == format_.mod)) continue;
      document_.set_member(member.name(), value_of(member), written.emplace(member.name(), base_).first->second);
    }
    return Ok{};
  }

  Status read_val() {
    const JsonNode* val = root_.find("val");
    const auto items = val != nullptr ? val->items() : std::vector<const JsonNode*>();
    const auto item_stamps = stamps("val") != nullptr ? stamps("val")->items() : std::vector<const JsonNode*>();
    if (stamps_ != nullptr && item_stamps.size() != items.size()) return bad_stamps();
    for (std::size_t i = 0; i < items.size(); ++i) {
      const JsonNode* stamp = stamps_ != nullptr ? item_stamps[i] : nullptr;
      const std::optional<WallTime> added = stamp != nullptr ? time_of_add(*items[i], *stamp) : base_;
      if (!added || *added == kNever) return bad_stamps();
      if (Status status = read_item(*items[i], *added, stamp); !status) return status;
    }
    return Ok{};
  }

  // A string is an offset from the item's dating field.
  std::optional<WallTime> time_of_add(const JsonNode& item, const JsonNode& stamp) {
    const JsonNode& added = stamp.begin() != stamp.end() ? *stamp.begin() : stamp;
    if (!added.is(JsonKind::string)) return time_of(added);
    const JsonNode* date = item.find(format_.dating_field);
    const auto origin = date != nullptr ? calendar_time(date->text()) : std::nullopt;
    return origin ? time_of(JsonNode(JsonKind::number, {}, added.text()), *origin) : std::nullopt;
  }

  // An item of `val`, or the `val` of an add in the log.
  Status read_item(const JsonNode& item, WallTime added, const JsonNode* stamp) {
    Entry entry{.added = added};
    entry.fields.all.reserve(kUsualFields);
    std::string_view id;
    for (const JsonNode& member : item) {
      if (same_name(member.name(), format_.id_member)) {
        id = member.is(JsonKind::string) ? member.text() : "";
      } else if (!contains(format_.respelled_members, member.name()) && !is_default(member)) {
        entry.fields[member.name()] = {added, added, value_of(member)};
        if (entry.fields.all.size() > Fields::kMax) return too_many_fields();
      }
    }
    if (id.empty()) return damaged("one of its entries has no " + quote(format_.id_member));
    if (format_.read_respelled != nullptr) {
      const Status status = format_.read_respelled(item, added, entry.fields);
      if (!status) return damaged("its entry " + quote(id) + " " + status.error().message);
    }
    if (stamp != nullptr && !restamp(*stamp, entry)) return bad_stamps();

    document_.latest = std::max(document_.latest, added);
    Entry& held = document_.entries.try_emplace(document_.entries.end(), std::string(id))->second;
    entry.removed = held.removed;
    held.merge(std::move(entry));
    if (held.fields.all.size() > Fields::kMax) return too_many_fields();
    return Ok{};
  }

  [[nodiscard]] bool is_default(const JsonNode& member) const {
    const FieldDefault* usual = format_.default_of(member.name());
    return usual != nullptr && (member.is(JsonKind::string) ? same_name(member.text(), usual->text) : member.is_null());
  }

  // After the time of the add come groups: [written, add seen if it is another, names...], with times as offsets.
  bool restamp(const JsonNode& stamp, Entry& entry) {
    for (const JsonNode& group : stamp) {
      if (&group == &*stamp.begin()) continue;
      auto part = group.begin();
      if (part == group.end()) return false;
      const auto written = time_of(*part, entry.added);
      std::optional<WallTime> add_seen = entry.added;
      if (++part; part != group.end() && (*part).is(JsonKind::number)) {
        add_seen = time_of(*part, entry.added);
        ++part;
      }
      if (!written || !add_seen || *add_seen == kNever || *add_seen > entry.added) return false;
      for (; part != group.end(); ++part) {
        Field* field = entry.fields.find((*part).text());
        if (field == nullptr) {
          const FieldDefault* usual = format_.default_of((*part).text());
          if (usual == nullptr) return false;
          field = &entry.fields[usual->name];
          field->value = Value::of(usual->text);
        }
        field->add_seen = *add_seen;
        field->written = *written;
      }
    }
    return true;
  }

  Status read_removals() {
    if (const JsonNode* forgotten = stamps("forgotten")) {
      const auto time = time_of(*forgotten);
      if (!time) return bad_stamps();
      document_.forgotten = *time;
    }
    if (const JsonNode* removals = stamps("removed")) {
      for (const JsonNode& removal : *removals) {
        const auto time = time_of(removal);
        if (!time || *time == kNever || removal.name().empty()) return bad_stamps();
        Entry& entry = document_.entries.try_emplace(std::string(removal.name())).first->second;
        entry.removed = std::max(entry.removed, *time);
      }
    }
    return Ok{};
  }

  Status read_log() {
    const JsonNode* log = root_.find("log");
    if (log == nullptr) return Ok{};
    std::vector<Change> changes;
    for (const JsonNode& record : *log) {
      const JsonNode* type = record.find("type");
      if (type == nullptr || !type->is(JsonKind::string)) return damaged("a record in its \"log\" has no \"type\"");
      const auto time = record.find("ts") != nullptr ? time_of(*record.find("ts")) : std::nullopt;
      if (type->text() != "add" && !contains(format_.log_types, type->text())) {
        document_.unknown_log.insert(record.canonical());
      } else if (time && record.find("val") != nullptr) {
        changes.push_back({std::max(*time, kDawn), type->text(), record.find("val")});
      } else {
        return damaged("a " + quote(type->text()) + " record in its \"log\" lacks a sound \"ts\" or \"val\"");
      }
    }
    // At equal times an add goes first, so that an edit finds its entry.
    std::ranges::stable_sort(changes, {}, [](const Change& c) { return std::pair(c.time, c.type != "add"); });
    for (const auto& [time, type, val] : changes) {
      Status status = type == "add" ? read_item(*val, time, nullptr) : format_.apply(type, *val, time, document_);
      if (!status) return status;
    }
    return Ok{};
  }

  const Format& format_;
  const JsonNode& root_;
  const JsonNode* stamps_;
  WallTime base_ = kDawn;
  Document document_;
};

}  // namespace

Result<Document> from_json(const Format& format, std::string json, const DocumentLimits& limits) {
  const auto parsed = ParsedJson::parse(std::move(json), limits.max_depth);
  if (!parsed) return parsed.error();
  return EnvelopeReader(format, parsed->root()).read();
}

Result<Document> decode(const Format& format, std::string_view stored, const DocumentLimits& limits) {
  auto json = gunzip(stored, limits.max_bytes);
  if (!json) return json.error();
  return from_json(format, *std::move(json), limits);
}

Result<Document> merge_siblings(const Format& format, std::span<const std::string_view> siblings,
                                const DocumentLimits& limits) {
  if (siblings.empty()) return Document{};
  auto merged = decode(format, siblings.front(), limits);
  for (std::size_t i = 1; merged && i < siblings.size(); ++i) {
    auto sibling = decode(format, siblings[i], limits);
    if (!sibling) return sibling;
    merged->merge(*std::move(sibling));
  }
  return merged;
}

}  // namespace kindred::chat
