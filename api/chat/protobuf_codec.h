#pragma once

#include "api/chat/operation.h"

// The chat API's protobuf messages, read and written by their shapes. proto/chat.proto describes them for clients.
namespace kindred::chat_api {

// A ChatReq, which has exactly one field.
struct Envelope {
  const Operation* operation;
  std::string_view message;
};

Result<Envelope> open_envelope(std::string_view body);

// The message as the JSON object that HTTP would carry. A field that the shape lacks is an error, since its sender
// expects it to have an effect. It does not check the values: see check_object().
Result<Json::Object> decode_message(std::string_view message, const Fields& fields);

// Only the fields that name buckets and their type, found without building the others.
Result<Json::Object> decode_names(std::string_view message, const Fields& fields);

// A whole frame of the ChatResp that says what the JSON reply does.
[[nodiscard]] std::string encode_reply(const Operation& operation, std::string reply);

}  // namespace kindred::chat_api
