// The headers whose values Kindred parses itself, and the multipart bodies that it writes from stored bytes.
#include <algorithm>

#include "api/http/accept.h"
#include "api/http/conditional_headers.h"
#include "api/http/content_headers.h"
#include "api/http/escaping.h"
#include "api/http/header_rules.h"
#include "api/http/input_check.h"
#include "base/ascii.h"
#include "proto/base64.h"
#include "proto/codec.h"
#include "test/fuzz/target.h"

namespace kindred::fuzz {
namespace {

enum HttpInput { kHeaderLines, kStoredObject, kHttpInputs };

http::Request request_with(std::string_view lines) {
  http::Request request{.method = "GET", .target = "/buckets/b/keys/k"};
  for (const std::string_view line : split(lines, "\r\n")) {
    const std::size_t colon = line.find(':');
    if (colon == std::string_view::npos) continue;
    request.headers.push_back({std::string(line.substr(0, colon)), std::string(trimmed(line.substr(colon + 1)))});
  }
  return request;
}

http::Headers shown(const Sibling& sibling) {
  return http::headers_of({}, sample_key().bucket, sibling, http::SiblingForm::in_multipart);
}

void test_part(const Sibling& sibling) {
  const http::Headers headers = shown(sibling);
  const std::string part = http::Multipart("boundary").part(headers, "");
  const std::size_t lines = headers.size() + 3;  // Two around the boundary, and the empty one.
  require(split(part, "\r").size() == lines + 1 && split(part, "\n").size() == lines + 1,
          "stored bytes add no line to a part's head");
}

void test_write(std::string_view lines) {
  http::Request request = request_with(lines);
  request.method = "PUT";
  if (http::refusal_of_head(request, true)) return;
  const auto is_context = [](const http::Header& header) {
    return equal_in_any_case(header.name, http::kContextHeader);
  };
  require(std::ranges::count_if(request.headers, is_context) <= 1, "a write has one context at most");
  const bool conditional = http::conditional_header_in(request).has_value();
  const Result<Conditions> conditions = http::conditions_in(request);
  require(!conditions || conditions->any() == conditional, "no condition of a write is passed over");
  require(http::check_inputs(request, {}).has_value() == conditional, "a route without conditions refuses them");
}

void test_request(std::string_view lines) {
  http::Request request = request_with(lines);
  std::ignore = http::preference_for(request, http::kMultipart);
  std::ignore = http::context_in(request);
  std::ignore = http::conditions_in(request);
  std::ignore = request.media_type();
  const Result<Content> content = http::take_content(request);
  if (!content) return;
  test_part({.content = *content});
  http::Request echo{.headers = shown({.content = *content})};
  const Result<Content> again = http::take_content(echo);
  require(again && again->links == content->links, "links that are shown can be written back");
}

void test_http_headers(std::string_view input) {
  if (take_choice(input, kHttpInputs) == kHeaderLines) {
    require(*http::unescape(http::escape(input)) == input, "any name survives a path");
    test_request(input);
    test_write(input);
  } else if (const Result<Object> object = codec::decode<Object>(input)) {
    std::ranges::for_each(object->siblings, test_part);
  }
}

Seeds http_header_seeds() {
  const Sibling sibling = sample_object().siblings.front();
  std::string write;
  http::append_headers(write, shown(sibling));
  std::string read;
  http::append_headers(read, {{"Accept", "text/*;q=0.5, multipart/mixed, */*;q=0"},
                              {std::string(http::kContextHeader), to_base64("context")},
                              {"If-Match", R"(W/"a", "b")"},
                              {"If-None-Match", "*"},
                              {"If-Modified-Since", http::format_date(sibling.written)},
                              {"If-Unmodified-Since", "Sunday, 06-Nov-94 08:49:37 GMT"}});
  std::string conditional;
  http::append_headers(conditional, {{"Transfer-Encoding", "chunked"},
                                     {std::string(http::kIfNotModifiedHeader), to_base64("context")},
                                     {"If-None-Match", R"(W/"a", b)"}});
  return {with_choice(kHeaderLines, conditional), with_choice(kHeaderLines, write), with_choice(kHeaderLines, read),
          with_choice(kStoredObject, codec::encode(sample_object()))};
}

}  // namespace

const Target kHttpHeaders{"http_headers", http_header_seeds, test_http_headers};

}  // namespace kindred::fuzz
