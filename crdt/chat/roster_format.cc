#include "crdt/chat/roster_format.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "crdt/chat/json.h"

namespace kindred::chat {
namespace {

constexpr std::string_view kInbound = "$in";
constexpr std::string_view kOutbound = "$out";
constexpr std::array<std::string_view, 3> kWishes = {"none", "pending", "granted"};

constexpr std::array<FieldDefault, 6> kDefaults = {{{"nick", ""},
                                                    {"group", kDefaultGroup},
                                                    {"askm", ""},
                                                    {"note", "", false},
                                                    {kInbound, "none"},
                                                    {kOutbound, "none"}}};
constexpr std::array<std::string_view, 4> kRespelled = {"sub", "ask", kInbound, kOutbound};
constexpr std::array<std::string_view, 2> kLogTypes = {"change_ask", "del"};

std::string_view word_for(Wish wish) { return kWishes[static_cast<std::size_t>(wish)]; }

Wish wish_in(const Entry& contact, std::string_view field) {
  return static_cast<Wish>(std::ranges::find(kWishes, contact.text(field, "none")) - kWishes.begin());
}

std::string_view word_or_none(const JsonNode* word) {
  return word == nullptr || word->is_null() ? "none" : word->text();
}

Status read_subscription(const JsonNode& item, WallTime added, Fields& fields) {
  const std::string_view sub = word_or_none(item.find("sub"));
  const std::string_view ask = word_or_none(item.find("ask"));
  const auto state = Subscription::from_words(sub, ask);
  if (!state) return Error{ErrorCode::damaged, "has the unknown state sub " + quote(sub) + ", ask " + quote(ask)};
  for (const auto& [name, wish] : {std::pair(kOutbound, state->outbound), std::pair(kInbound, state->inbound)}) {
    if (wish != Wish::none) fields[name] = {added, added, Value::of(word_for(wish))};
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
  } else if (Entry* contact = roster.find(jid)) {
    const auto next = Subscription::from_words(subscription_of(*contact).sub(), parts[2]->text());
    if (!next) return Error{ErrorCode::damaged, "its \"log\" has the unknown ask " + quote(parts[2]->text())};
    set_subscription(*contact, *next, time);
  }
  return Ok{};
}

}  // namespace

const Format kRosterFormat = {.kind = "roster",
                              .mod = "mod_roster_riak",
                              .id_member = "jid",
                              .defaults = kDefaults,
                              .respelled_members = kRespelled,
                              .read_respelled = read_subscription,
                              .write_respelled = write_subscription,
                              .log_types = kLogTypes,
                              .apply = apply_change,
                              .dating_field = "created_at"};

Subscription subscription_of(const Entry& contact) { return {wish_in(contact, kInbound), wish_in(contact, kOutbound)}; }

void set_subscription(Entry& contact, Subscription next, WallTime time) {
  set_text(contact, kInbound, word_for(next.inbound), time);
  set_text(contact, kOutbound, word_for(next.outbound), time);
}

void set_text(Entry& contact, std::string_view name, std::string_view text, WallTime time) {
  const FieldDefault* usual = kRosterFormat.default_of(name);
  if (contact.text(name, usual != nullptr ? usual->text : "") != text) contact.set(name, Value::of(text), time);
}

}  // namespace kindred::chat
