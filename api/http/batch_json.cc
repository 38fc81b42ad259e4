#include "api/http/batch_json.h"

#include "api/http/object_json.h"
#include "api/http/problem.h"
#include "base/text.h"
#include "proto/base64.h"

namespace kindred::http {
namespace {

// `read(members)` takes the list, whose name is `list`.
template <typename Item, typename Read>
BatchBody<Item> parse_batch(std::string body, std::string_view list, Read read) {
  if (const Status utf8 = check_utf8("the body", body); !utf8) return BadInput{utf8.error()};
  const Result<ParsedJson> json = ParsedJson::parse(std::move(body), Json::kMaxDepth);
  if (!json) {
    const bool too_deep = json.error().code == ErrorCode::too_large;
    return BadInput{{too_deep ? ErrorCode::too_large : ErrorCode::invalid,
                     "the body must be a JSON object: " + json.error().message}};
  }
  JsonFault fault;
  JsonMembers members(json->root(), fault);
  const JsonNode* given = json->root().find(list);
  if (given == nullptr || given->is_null()) members.fail(quote(list) + " is missing", list);
  std::vector<Item> items = read(members);
  members.finish();
  if (fault.message.empty()) return items;
  return BadInput{{ErrorCode::invalid, std::move(fault.message)}, std::move(fault.field)};
}

template <typename Item>
BatchBody<Item> parse_items(std::string body, Item (*read_item)(JsonMembers&)) {
  return parse_batch<Item>(std::move(body), "items", [read_item](JsonMembers& members) {
    return members.objects<Item>("items", read_item, kMostKeysInBatch);
  });
}

// What a put and a delete have in common.
template <typename Write>
Write read_basis(JsonMembers& item, bool if_none_match) {
  const JsonNode* vclock = item.take("vclock");
  const std::optional<std::string> context = vclock != nullptr ? from_base64(vclock->text()) : "";
  if (!context || (vclock != nullptr && !vclock->is(JsonKind::string))) {
    item.fail(R"("vclock" must be base64; send it as a read gave it)", "vclock");
  }
  Write write{.context = context.value_or("")};
  const bool if_not_modified = item.flag("if_not_modified");
  if (if_not_modified && write.context.empty())
    item.fail(R"("if_not_modified" needs the "vclock" of a read)", "vclock");
  write.conditions = Conditions::from_flags(if_none_match, if_not_modified, write.context);
  return write;
}

PutRequest read_put(JsonMembers& item) {
  auto put = read_basis<PutRequest>(item, item.flag("if_none_match"));
  put.key = item.required("key");
  put.content = read_content(item, true, std::string(kJson));
  if (const auto ttl = item.integer("ttl", UINT32_MAX, "a whole number of seconds, or 0 for never")) {
    put.ttl = std::chrono::seconds(*ttl);
  }
  return put;
}

DeleteRequest read_delete(JsonMembers& item) {
  auto deletion = read_basis<DeleteRequest>(item, false);
  deletion.key.name = item.required("key");
  return deletion;
}

// The caller ends the object.
void begin_result(JsonWriter& out, const std::string& key, const auto& outcome, int status_of_success) {
  write_bytes(out.begin_object(), "key", key);
  out.name("status").number(outcome ? status_of_success : status_of(outcome.error().code));
  if (!outcome && outcome.error().code != ErrorCode::not_found)
    out.name("error").raw(problem_for(outcome.error()).dump());
}

}  // namespace

BatchBody<std::string> parse_gets(std::string body) {
  return parse_batch<std::string>(std::move(body), "keys", [](JsonMembers& members) {
    std::vector<std::string> keys;
    for (const JsonNode* key : members.list("keys", kMostKeysInBatch)) {
      keys.push_back(members.bytes_in(*key, "keys[" + std::to_string(keys.size()) + ']'));
    }
    return keys;
  });
}

BatchBody<PutRequest> parse_puts(std::string body) { return parse_items(std::move(body), read_put); }
BatchBody<DeleteRequest> parse_deletes(std::string body) { return parse_items(std::move(body), read_delete); }

std::string read_result_json(const KeyRead& read) {
  JsonWriter out;
  begin_result(out, read.key, read.object, read.object && read.object->found() ? 200 : 404);
  if (read.object) write_object(out, *read.object);
  if (read.partial) out.name("partial").raw("true");
  return std::string(out.end_object().text());
}

std::string write_results_json(const std::vector<KeyWritten>& writes) {
  JsonWriter out;
  out.begin_object().name("results").begin_array();
  for (const KeyWritten& write : writes) {
    begin_result(out, write.key, write.outcome, 204);
    out.end_object();
  }
  return std::string(out.end_array().end_object().text());
}

}  // namespace kindred::http
