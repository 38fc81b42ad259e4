// Requests of the chat API in both encodings, and the times and addresses in them.
#include "api/chat/protobuf_codec.h"
#include "base/rfc3339.h"
#include "chat/address.h"
#include "test/fuzz/target.h"

namespace kindred::fuzz {
namespace {

enum ChatInput : std::size_t { chat_message, chat_json, chat_time, chat_address, chat_input_count };

void read_chat_message(std::string_view input) {
  const Result<chat_api::Envelope> envelope = chat_api::open_envelope(input);
  if (!envelope) return;
  const chat_api::Fields& fields = envelope->operation->request;
  const Result<Json::Object> names = chat_api::decode_names(envelope->message, fields);
  const Result<Json::Object> request = chat_api::decode_message(envelope->message, fields);
  if (!request || chat_api::check_object(*request, fields)) return;
  for (const chat_api::Field& field : fields) {
    if (field.document_kind.empty()) continue;
    require(names && chat_api::bucket_in(*names, field.name) == chat_api::bucket_in(*request, field.name),
            "grants are checked for the bucket that is used");
  }
}

void read_chat_json(std::string_view input) {
  const chat_api::Operations& operations = chat_api::all_operations();
  const chat_api::Operation& operation = operations[take_choice(input, operations.size())];
  const Result<Json> request = Json::parse(input);
  if (!request || request->if_object() == nullptr) return;
  std::ignore = chat_api::check_object(*request->if_object(), operation.request);
  std::ignore = chat_api::encode_reply(operation, request->dump());
}

void test_chat_requests(std::string_view input) {
  const std::size_t choice = take_choice(input, chat_input_count);
  if (choice == chat_message) read_chat_message(input);
  if (choice == chat_json) read_chat_json(input);
  if (choice == chat_address) std::ignore = chat::check_contact_address(input);
  const std::optional<WallTime> time = choice == chat_time ? parse_rfc3339(input) : std::nullopt;
  if (time && input > "1001" && input < "9999") {
    require(parse_rfc3339(format_rfc3339(*time)) == time, "a time is read as it was written");
  }
}

Seeds chat_request_seeds() {
  Seeds seeds = {with_choice(chat_message, "\x6a\x0b\x0a\x01r\x1a\x01p\x22\x03j@x"),
                 with_choice(chat_message, "\x82\x01\x10\x0a\x01r\x1a\x01p\x22\x03j@x\x42\x03\x0a\x01g"),
                 with_choice(chat_message, "\xaa\x01\x0f\x0a\x01r\x1a\x01p\x22\x07\x0a\x03j@x\x40\x01"),
                 with_choice(chat_time, "2024-02-29T23:59:59.1234567+05:30"), with_choice(chat_address, "zoë@x")};
  for (std::size_t i = 0; i < chat_api::all_operations().size(); ++i) {
    seeds.push_back(with_choice(chat_json, with_choice(i, R"({"contacts":[{"jid":"j@x","groups":["g"]}]})")));
    seeds.push_back(with_choice(chat_json, with_choice(i, R"({"bucket":"b","player":"p","jid":"j@x"})")));
  }
  return seeds;
}

}  // namespace

const Target kChatRequests{"chat_requests", chat_request_seeds, test_chat_requests};

}  // namespace kindred::fuzz
