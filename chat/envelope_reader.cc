#include <algorithm>
#include <array>

#include "base/json_text.h"
#include "base/text.h"
#include "chat/calendar.h"
#include "chat/envelope.h"
#include "chat/gzip.h"
#include "chat/item_reader.h"

namespace kindred::chat {
namespace {

constexpr std::array<std::string_view, 5> kOwnMembers = {"v", "log", "val", "ts", "stamps"};

Error damaged(std::string cause) { return {ErrorCode::damaged, std::move(cause)}; }
Error bad_stamps() { return damaged("its \"stamps\" do not fit its \"val\"; was one changed without the other?"); }

bool contains(std::span<const std::string_view> names, std::string_view name) {
  return std::ranges::any_of(names, [name](std::string_view each) { return same_name(each, name); });
}

Value value_of(const JsonNode& json) {
  return json.is(JsonKind::string) ? Value::of(json.text()) : Value{false, json.canonical()};
}

// A repeated add replaces the whole entry, so fields that it leaves out are reset to their defaults, with its time.
void stamp_resets(const Format& format, const Entry& held, Entry& add) {
  for (const FieldDefault& fallback : format.defaults) {
    if (add.fields.find(fallback.name) == nullptr && held.text(fallback.name, fallback.text) != fallback.text) {
      add.set(fallback.name, Value::of(fallback.text), add.added);
    }
  }
}

class EnvelopeReader {
 public:
  EnvelopeReader(const Format& format, ParsedJson json)
      : format_(format), json_(std::move(json)), root_(json_.root()), stamps_(root_.find("stamps")), items_(format) {}

  // Call it once. It may leave out what `sibling` has read, so the result is then good only for merging with that.
  Result<Document> read(const EnvelopeReader* sibling = nullptr) {
    if (Status shape = check_shape(); !shape) return shape.error();
    if (const JsonNode* ts = root_.find("ts")) {
      const auto time = time_of(*ts);
      if (!time) return damaged("its \"ts\" is not a time in microseconds");
      base_ = std::max(*time, kDawn);
    }
    if (Status members = read_members(); !members) return members.error();
    if (Status val = read_val(sibling); !val) return val.error();
    if (Status removals = read_removals(); !removals) return removals.error();
    if (Status log = read_log(); !log) return log.error();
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

  Status read_val(const EnvelopeReader* sibling) {
    if (const JsonNode* val = root_.find("val")) val_ = val->items();
    if (const JsonNode* val = stamps("val")) val_stamps_ = val->items();
    if (stamps_ != nullptr && val_stamps_.size() != val_.size()) return bad_stamps();
    // What a log record does depends on its own document's entries.
    if (const JsonNode* log = root_.find("log"); log != nullptr && log->begin() != log->end()) sibling = nullptr;
    std::size_t theirs = 0;
    for (std::size_t i = 0; i < val_.size(); ++i) {
      if (sibling != nullptr && is_repeat(i, *sibling, theirs)) continue;
      if (Status status = read_item(*val_[i], base_, stamps_ != nullptr ? val_stamps_[i] : nullptr); !status) {
        return status;
      }
    }
    return Ok{};
  }

  // Siblings differ in a few items, and telling that one is the same costs a fifth of reading it. Writers sort items by
  // id and put that first, so `theirs` only goes forward. Any other order just finds fewer repeats.
  bool is_repeat(std::size_t ours, const EnvelopeReader& sibling, std::size_t& theirs) const {
    const auto id = [](const JsonNode* item) { return item->begin() != item->end() ? (*item->begin()).text() : ""; };
    while (theirs < sibling.val_.size() && id(sibling.val_[theirs]) < id(val_[ours])) ++theirs;
    if (theirs == sibling.val_.size() || !val_[ours]->is_same_as(*sibling.val_[theirs])) return false;
    if (stamps_ == nullptr || sibling.stamps_ == nullptr) return stamps_ == sibling.stamps_ && base_ == sibling.base_;
    return val_stamps_[ours]->is_same_as(*sibling.val_stamps_[theirs++]);
  }

  // A string is an offset from the entry's dating field.
  std::optional<WallTime> time_of_add(const Fields& fields, const JsonNode& stamp) {
    const JsonNode& added = stamp.begin() != stamp.end() ? *stamp.begin() : stamp;
    if (!added.is(JsonKind::string)) return time_of(added);
    const Field* date = fields.find(format_.dating_field);
    const auto origin = date != nullptr ? calendar_time(date->value.text) : std::nullopt;
    return origin ? time_of(JsonNode(JsonKind::number, {}, added.text()), *origin) : std::nullopt;
  }

  // An item of `val`, or the `val` of an add in the log. It was added at `time` unless it has a stamp.
  Status read_item(const JsonNode& item, WallTime time, const JsonNode* stamp) {
    Entry entry;
    const Result<std::string_view> id = items_.read(item, entry.fields);
    if (!id) return id.error();
    entry.added = stamp != nullptr ? time_of_add(entry.fields, *stamp).value_or(kNever) : time;
    for (auto& [name, field] : entry.fields.all) field.add_seen = field.written = entry.added;
    if (entry.added == kNever || (stamp != nullptr && !restamp(*stamp, entry))) return bad_stamps();

    document_.latest = std::max(document_.latest, entry.added);
    Entry& held = document_.entries.emplace_hint(document_.entries.end(), *id, Entry())->second;
    if (stamp == nullptr && held.exists() && time > base_) stamp_resets(format_, held, entry);
    entry.removed = held.removed;
    held.merge(std::move(entry));
    if (held.fields.all.size() > Fields::kMax) return too_many_fields();
    return Ok{};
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
          const FieldDefault* fallback = format_.default_of((*part).text());
          if (fallback == nullptr) return false;
          field = &entry.fields[fallback->name];
          field->value = Value::of(fallback->text);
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
        document_.kept_log.insert(record.canonical());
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
  const ParsedJson json_;
  const JsonNode& root_;
  const JsonNode* stamps_;
  ItemReader items_;
  std::vector<const JsonNode*> val_;
  std::vector<const JsonNode*> val_stamps_;
  WallTime base_ = kDawn;
  Document document_;
};

Result<ParsedJson> unzip_and_parse(std::string_view stored, const DocumentLimits& limits) {
  auto json = gunzip(stored, limits.max_bytes);
  if (!json) return json.error();
  return ParsedJson::parse(*std::move(json), limits.max_depth);
}

}  // namespace

Result<Document> from_json(const Format& format, std::string json, const DocumentLimits& limits) {
  auto parsed = ParsedJson::parse(std::move(json), limits.max_depth);
  if (!parsed) return parsed.error();
  return EnvelopeReader(format, *std::move(parsed)).read();
}

Result<Document> decode(const Format& format, std::string_view stored, const DocumentLimits& limits) {
  return merge_siblings(format, std::span(&stored, 1), limits);
}

bool merge_into(const Format& format, Document& merged, Document sibling) {
  if (format.keep_apart != nullptr && !format.keep_apart(merged, sibling)) return false;
  merged.merge(std::move(sibling));
  return true;
}

Result<Document> merge_siblings(const Format& format, std::span<const std::string_view> siblings,
                                const DocumentLimits& limits) {
  if (siblings.empty()) return Document{};
  // The others are most likely to repeat the largest.
  const std::string_view& largest = *std::ranges::max_element(siblings, {}, &std::string_view::size);
  auto parsed = unzip_and_parse(largest, limits);
  if (!parsed) return parsed.error();
  EnvelopeReader first(format, *std::move(parsed));
  Result<Document> merged = first.read();
  for (const std::string_view& stored : siblings) {
    if (!merged || &stored == &largest) continue;
    if (parsed = unzip_and_parse(stored, limits); !parsed) return parsed.error();
    auto sibling = EnvelopeReader(format, *std::move(parsed)).read(&first);
    if (!sibling) return sibling;
    merged->merge(*std::move(sibling));
  }
  return merged;
}

}  // namespace kindred::chat
