#include "chat/roster_format.h"

#include <algorithm>
#include <array>

#include "base/json_text.h"
#include "base/text.h"

namespace kindred::chat {
namespace {

constexpr std::array<std::string_view, 3> kWishes = {"none", "pending", "granted"};

constexpr std::array<FieldDefault, 6> kDefaults = {{{"nick", ""},
                                                    {"group", kDefaultGroup},
                                                    {"askm", ""},
                                                    {"note", "", false},
                                                    {kInbound, "none"},
                                                    {kOutbound, "none"}}};
constexpr std::array<std::string_view, 4> kRespelled = {"sub", "ask", kInbound, kOutbound};
constexpr std::array<std::string_view, 2> kLogTypes = {"change_ask", "del"};
constexpr std::string_view kHeldAsk = "held_ask";

std::string_view word_for(Wish wish) { return kWishes[static_cast<std::size_t>(wish)]; }

Wish wish_in(const Entry& contact, std::string_view field) {
  const std::string_view word = contact.text(field);
  if (word == word_for(Wish::granted)) return Wish::granted;
  return word == word_for(Wish::pending) ? Wish::pending : Wish::none;
}

std::string_view word_or_none(const JsonNode* word) {
  return word == nullptr || word->is_null() ? "none" : word->text();
}

Status read_subscription(std::span<const JsonNode* const> members, Fields& fields) {
  const std::string_view sub = word_or_none(members[0]);
  const std::string_view ask = word_or_none(members[1]);
  const auto state = Subscription::from_words(sub, ask);
  if (!state) return Error{ErrorCode::damaged, "has the unknown state sub " + quote(sub) + ", ask " + quote(ask)};
  for (const auto& [name, wish] : {std::pair(kOutbound, state->outbound), std::pair(kInbound, state->inbound)}) {
    if (wish != Wish::none) fields.put(name, word_for(wish));
  }
  return Ok{};
}

void write_subscription(const Entry& contact, JsonWriter& out) {
  const Subscription state = subscription_of(contact);
  out.name("sub").string(state.sub()).name("ask").string(state.ask());
}

// Both types name their contact as [local, domain, ...]. The third item is the new `ask`, or a resource.
Status apply_change(std::string_view type, const JsonNode& val, WallTime time, Document& roster) {
  const auto parts = val.items();
  if (!val.is(JsonKind::array) || parts.size() < (type == "del" ? 2U : 3U) || !parts[0]->is(JsonKind::string) ||
      parts[1]->text().empty()) {
    return Error{ErrorCode::damaged, "a " + quote(type) + " record in its \"log\" names no contact"};
  }
  std::string jid(parts[0]->text());
  jid.append(jid.empty() ? "" : "@").append(parts[1]->text());
  if (type == "del") {
    Entry& contact = roster.entries[jid];
    contact.removed = std::max(contact.removed, time);
    return Ok{};
  }
  Entry* contact = roster.find(jid);
  const std::string_view ask = parts[2]->text();
  const auto next = Subscription::from_words(contact != nullptr ? subscription_of(*contact).sub() : "none", ask);
  if (!next) return Error{ErrorCode::damaged, "its \"log\" has the unknown ask " + quote(ask)};
  if (contact != nullptr) {
    set_subscription(*contact, *next, time);
  } else {
    // Another sibling may have the contact. What the record alters depends on that one's state, so it has no stamp yet.
    JsonWriter out;
    out.begin_object().name("ts").number(time.time_since_epoch().count()).name("type").string(kHeldAsk);
    roster.kept_log.emplace(out.name("val").begin_array().string(jid).string(ask).end_array().end_object().text());
  }
  return Ok{};
}

struct HeldAsk {
  WallTime time;
  std::string jid;
  Subscription asked;
};

std::optional<HeldAsk> held_ask_in(const std::string& record) {
  const auto json = ParsedJson::parse(record, 2);
  if (!json) return std::nullopt;
  const JsonNode* type = json->root().find("type");
  const JsonNode* ts = json->root().find("ts");
  const JsonNode* val = json->root().find("val");
  if (type == nullptr || type->text() != kHeldAsk || ts == nullptr || val == nullptr) return std::nullopt;
  const auto parts = val->items();
  const auto asked = parts.size() == 2 ? Subscription::from_words("none", parts[1]->text()) : std::nullopt;
  const WallTime time{Duration(ts->integer().value_or(0))};
  if (!asked || time > kLastTime) return std::nullopt;
  return HeldAsk{time, std::string(parts[0]->text()), *asked};
}

void apply_held_ask(const HeldAsk& held, Entry& contact) {
  const auto is_older = [&](std::string_view name) {
    const Field* field = contact.fields.find(name);
    return field == nullptr || field->written < held.time;
  };
  const auto was_pending = [&](std::string_view name) {
    return wish_in(contact, name) == Wish::pending && is_older(name);
  };
  // No one stanza turns `in` into `out`, so that is two invitations that crossed, and both count.
  const bool withdraws = held.asked == Subscription{} || (was_pending(kInbound) && was_pending(kOutbound));
  for (const auto& [name, wish] :
       {std::pair(kOutbound, held.asked.outbound), std::pair(kInbound, held.asked.inbound)}) {
    if (is_older(name) && wish_in(contact, name) != Wish::granted && (wish == Wish::pending || withdraws)) {
      set_text(contact, name, word_for(wish), held.time);
    }
  }
}

}  // namespace

const Format kRosterFormat = {.kind = "roster",
                              .mod = "mod_roster_riak",
                              .id_member = "jid",
                              .defaults = kDefaults,
                              .respelled_members = kRespelled,
                              .read_respelled = read_subscription,
                              .write_respelled = write_subscription,
                              .show = show_contact,
                              .log_types = kLogTypes,
                              .apply = apply_change,
                              .dating_field = "created_at",
                              .copies = kRosterCopies};

void apply_held_asks(Document& roster) {
  std::vector<HeldAsk> asks;
  for (const std::string& record : roster.kept_log) {
    if (auto held = held_ask_in(record)) asks.push_back(*std::move(held));
  }
  std::ranges::stable_sort(asks, {}, &HeldAsk::time);
  for (const HeldAsk& held : asks) {
    Entry* contact = roster.find(held.jid);
    if (contact != nullptr && contact->added <= held.time) apply_held_ask(held, *contact);
  }
}

Subscription subscription_of(const Entry& contact) { return {wish_in(contact, kInbound), wish_in(contact, kOutbound)}; }

void set_subscription(Entry& contact, Subscription next, WallTime time) {
  set_text(contact, kInbound, word_for(next.inbound), time);
  set_text(contact, kOutbound, word_for(next.outbound), time);
}

void set_text(Entry& contact, std::string_view name, std::string_view text, WallTime time) {
  const FieldDefault* fallback = kRosterFormat.default_of(name);
  if (contact.text(name, fallback != nullptr ? fallback->text : "") != text) contact.set(name, Value::of(text), time);
}

}  // namespace kindred::chat
