#include <fmt/core.h>

#include <iostream>
#include <sstream>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/node_api.h"
#include "cli/object_path.h"
#include "proto/base64.h"

namespace kindred {
namespace {

constexpr int kAttempts = 10;

struct Found {
  std::string context;
  bool partial = false;
  std::vector<HttpAnswer> siblings;
};

// Empty if a write replaced one of them meanwhile.
Result<std::optional<std::vector<HttpAnswer>>> fetch_siblings(const NodeApi& node, const std::string& path,
                                                              const std::string& listing) {
  std::vector<HttpAnswer> siblings;
  std::istringstream lines(listing.substr(listing.find('\n') + 1));
  for (std::string vtag; lines >> vtag;) {
    Result<HttpAnswer> sibling = node.send({.target = path + "&vtag=" + url_escape(vtag)});
    if (!sibling) return sibling.error();
    if (sibling->header("X-Riak-Deleted")) continue;
    if (sibling->status == 404) return {std::nullopt};
    if (!sibling->ok()) return sibling->error();
    siblings.push_back(*std::move(sibling));
  }
  return {std::move(siblings)};
}

Result<Found> fetch(const Arguments& arguments) {
  const NodeApi node(arguments);
  const std::string path = key_path(arguments) + "?keep_siblings=true";
  const std::string name = quote(arguments.text("KEY")) + " in bucket " + quote(arguments.text("BUCKET"));
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    Result<HttpAnswer> answer = node.send({.target = path});
    if (!answer) return answer.error();
    if (key_was_absent(*answer)) return Error{ErrorCode::not_found, "not found: " + name};
    const std::string context = answer->header("X-Riak-Vclock").value_or("");
    const bool partial = answer->header("X-Kindred-Partial").has_value();
    if (answer->ok()) return Found{context, partial, {*std::move(answer)}};
    if (answer->status != 300) return answer->error();
    auto siblings = fetch_siblings(node, path, answer->body);
    if (!siblings) return siblings.error();
    if (*siblings && !(*siblings)->empty()) return Found{context, partial, **std::move(siblings)};
  }
  return Error{ErrorCode::conflict, name + " changes faster than its siblings can be read; try again"};
}

Json to_json(const HttpAnswer& sibling) {
  Json::Object members{{"content_type", sibling.header("Content-Type").value_or("")}};
  if (const auto encoding = sibling.header("Content-Encoding")) members.emplace_back("content_encoding", *encoding);
  members.emplace_back("last_modified", sibling.header("Last-Modified").value_or(""));
  const Json text = sibling.body;
  const bool is_utf8 = *Json::parse(text.dump()) == text;
  members.emplace_back(is_utf8 ? "value" : "value_base64", is_utf8 ? text : to_base64(sibling.body));
  return members;
}

Outcome get(const Arguments& arguments) {
  const Result<Found> found = fetch(arguments);
  if (!found) return found.error();
  if (found->partial) fmt::print(stderr, "warning: this may be out of date, since no owner of the key is sure of it\n");
  if (arguments.given("--json")) {
    Json::Array siblings;
    for (const HttpAnswer& sibling : found->siblings) siblings.push_back(to_json(sibling));
    Json::Object members{{"context", found->context}, {"siblings", siblings}};
    if (found->partial) members.emplace_back("partial", true);
    std::cout << Json(std::move(members)).pretty() << '\n';
    return Ok{};
  }
  const bool several = found->siblings.size() > 1;
  if (several)
    fmt::print(stderr, "The key has {} siblings, which follow; --json keeps them apart.\n", found->siblings.size());
  for (const HttpAnswer& sibling : found->siblings) {
    const bool needs_break = several && !sibling.body.ends_with('\n') && !sibling.header("Content-Encoding");
    std::cout << sibling.body << (needs_break ? "\n" : "");
  }
  return Ok{};
}

}  // namespace

void add_get(Commands& commands) {
  commands.push_back({.name = "get",
                      .summary = "Print a key's value, as it was stored",
                      .example = "kindred get greetings first\nkindred get NA1_roster sum1234 | gunzip | jq .",
                      .options = key_options({}),
                      .run = get});
}

}  // namespace kindred
