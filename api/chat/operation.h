#pragma once

#include <algorithm>

#include "api/access.h"
#include "api/chat/shape.h"
#include "base/size.h"
#include "chat/store/channels.h"

// The chat API is a table of operations. Each translates a request to one call of a store in chat/store/, and that
// call's outcome to a reply. HTTP and protobuf both serve the table.
namespace kindred::chat_api {

// What an operation works with. Its code may run off the loop, and so touches nothing else.
struct Call {
  Json request;  // It has passed check_object().
  chat::KeyValue& cluster;
  chat::ChannelMemory& channel_memory;
  Instant deadline;
  chat::StoreOptions options;
  std::string_view document_kind;  // Of the first bucket that the request names.
  std::string blamed_field;

  [[nodiscard]] const Json& operator[](std::string_view field) const { return request[field]; }

  // Empty if the field is absent. The reference lasts as long as the call.
  [[nodiscard]] const std::string& text(std::string_view field) const;
  [[nodiscard]] const std::string& player() const { return text("player"); }
  [[nodiscard]] BucketId bucket(std::string_view field = "bucket") const;

  // For a refusal that an operation makes itself.
  [[nodiscard]] Error refuse(std::string field, Error error);
};

struct Operation {
  int number;             // Of its field in protobuf's ChatReq and ChatResp, so it never changes.
  std::string_view name;  // Such as load_roster.
  std::string_view method;
  std::string path;  // Its captures are fields. The other fields are in the query of a GET, and otherwise in the body.
  std::string_view summary;

  // Needed for each bucket that the request names. Access::list also needs Access::read.
  Access access;

  Fields request;
  Fields reply;

  // A coroutine that gives the reply as a JSON object.
  Async<std::string> (*run)(Call& call);

  bool reply_needs_read = false;  // It shows stored data, so a caller who may only write gets an empty one.
  std::size_t largest_request = 64 * kKiB;
};

using Operations = std::vector<Operation>;

[[nodiscard]] const Operations& all_operations();

// One for each file of operations.
void add_archive_operations(Operations& table);
void add_history_operations(Operations& table);
void add_login_operation(Operations& table);
void add_offline_operations(Operations& table);
void add_privacy_operations(Operations& table);
void add_roster_operations(Operations& table);

// Room for a stanza of the 256 KiB that XMPP servers allow, once it is escaped as JSON.
inline constexpr std::size_t kLargestRequest = kMiB;

inline constexpr std::string_view kEmptyReply = "{}";

// Every reply has this field if its call passed over a damaged sibling.
[[nodiscard]] Field damage_field();

// Fields 1 and 2 of a request, and with `player` also 3.
[[nodiscard]] Field type_field();
[[nodiscard]] Fields bucket_fields(std::string_view kind);
[[nodiscard]] Fields player_fields(std::string_view kind);

// The two operations on a whole bucket, with this number and the next.
struct BucketOperations {
  int number;
  std::string_view create_name;
  std::string_view check_name;
  std::string_view path;
  std::string_view kind;
};
void add_bucket_operations(Operations& table, const BucketOperations& names);

// The bucket that a field of a request names.
[[nodiscard]] BucketId bucket_in(const Json& request, std::string_view field);

[[nodiscard]] std::vector<std::string> texts_in(const Json& list);
[[nodiscard]] std::optional<std::string> optional_text(const Json& value);

// The enumerator whose place in `words` the text has. The field's one_of() has seen that it is there.
template <typename Enum>
[[nodiscard]] Enum word_in(std::span<const std::string_view> words, const Json& value) {
  return static_cast<Enum>(std::ranges::find(words, value.text()) - words.begin());
}

}  // namespace kindred::chat_api
