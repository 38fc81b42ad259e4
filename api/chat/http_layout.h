#pragma once

#include "api/chat/operation.h"

namespace kindred::chat_api {

// Where in an HTTP request each of an operation's fields is.
struct HttpLayout {
  explicit HttpLayout(const Operation& operation) {
    for (const Field& field : operation.request) {
      const bool is_captured = operation.path.find("{" + std::string(field.name) + "}") != std::string::npos;
      const bool is_prefix = field.name == "type" && !is_captured;
      is_typed |= is_prefix;
      (is_captured || is_prefix ? path : operation.method == "GET" ? query : body).push_back(field);
    }
  }

  Fields path;
  Fields query;
  Fields body;
  bool is_typed = false;  // The route is also served behind /types/{type}.
};

}  // namespace kindred::chat_api
