#include "api/chat/operation.h"

namespace kindred::chat_api {
namespace {

template <bool kCreate>
Async<std::string> use_bucket(Call& call) {
  co_await call.cluster.document_bucket(call.bucket(), std::string(call.document_kind), kCreate, call.deadline);
  co_return std::string(kEmptyReply);
}

Operations make_operations() {
  Operations table;
  add_login_operation(table);
  add_roster_operations(table);
  add_privacy_operations(table);
  add_offline_operations(table);
  add_history_operations(table);
  add_archive_operations(table);
  for (Operation& operation : table) operation.reply.push_back(damage_field());
  return table;
}

}  // namespace

const Operations& all_operations() {
  static const Operations table = make_operations();
  return table;
}

const std::string& Call::text(std::string_view field) const {
  static const std::string kAbsent;
  const std::string* value = request[field].if_string();
  return value != nullptr ? *value : kAbsent;
}

BucketId Call::bucket(std::string_view field) const { return bucket_in(request, field); }

Error Call::refuse(std::string field, Error error) {
  blamed_field = std::move(field);
  return error;
}

BucketId bucket_in(const Json& request, std::string_view field) {
  return {optional_text(request["type"]).value_or(std::string(kDefaultType)), request[field].text()};
}

Field damage_field() {
  return text(15, "damage", "Present if a stored version could not be read and was passed over. It says which.");
}

Field type_field() { return text(2, "type", "The bucket type, if it is not the default one.").not_empty(); }

Fields bucket_fields(std::string_view kind) {
  return {text(1, "bucket", "The bucket that holds the documents.").holding(kind), type_field()};
}

Fields player_fields(std::string_view kind) {
  return bucket_fields(kind) + Fields{text(3, "player", "The player's key, such as sum1234.").required()};
}

void add_bucket_operations(Operations& table, const BucketOperations& names) {
  const std::string path(names.path);
  table.push_back({names.number,
                   names.create_name,
                   "PUT",
                   path,
                   "Create the bucket ahead of its first write, so that it is not taken for a mistyped one",
                   Access::write,
                   bucket_fields(names.kind),
                   {},
                   use_bucket<true>});
  table.push_back({names.number + 1,
                   names.check_name,
                   "GET",
                   path,
                   "Fail unless the bucket has been used, and for this kind of document",
                   Access::read,
                   bucket_fields(names.kind),
                   {},
                   use_bucket<false>});
}

std::vector<std::string> texts_in(const Json& list) {
  std::vector<std::string> texts;
  for (const Json& item : list.items()) texts.push_back(item.text());
  return texts;
}

std::optional<std::string> optional_text(const Json& value) {
  return value ? std::optional(value.text()) : std::nullopt;
}

}  // namespace kindred::chat_api
