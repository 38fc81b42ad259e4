#pragma once

#include <variant>

#include "api/http/input_check.h"
#include "node/service/batches.h"

// The bodies of batch requests, and the results in their replies. Pure.
namespace kindred::http {

template <typename Item>
using BatchBody = std::variant<std::vector<Item>, BadInput>;

[[nodiscard]] BatchBody<std::string> parse_gets(std::string body);
[[nodiscard]] BatchBody<PutRequest> parse_puts(std::string body);
[[nodiscard]] BatchBody<DeleteRequest> parse_deletes(std::string body);

[[nodiscard]] std::string read_result_json(const KeyRead& read);
[[nodiscard]] std::string write_results_json(const std::vector<KeyWritten>& writes);

}  // namespace kindred::http
