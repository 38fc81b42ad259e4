#include "cli/chat/session.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "chat/kinds.h"
#include "cli/node_api.h"
#include "cli/output.h"
#include "cli/table.h"
#include "client/history_store.h"

namespace kindred {
namespace {

constexpr Duration kChatTimeout = std::chrono::seconds(30);

// Players wrote these texts, so one that could move the cursor or break the row is quoted.
std::string cell_for(const Json& value) {
  if (!value) return "";
  if (value.if_array() != nullptr && std::ranges::all_of(value.items(), &Json::if_string)) {
    std::string list;
    for (const Json& item : value.items()) list.append(list.empty() ? "" : ", ").append(cell_for(item));
    return list;
  }
  const std::string text = value.if_string() != nullptr ? value.text() : value.dump();
  return std::ranges::any_of(text, [](unsigned char c) { return std::iscntrl(c) != 0; }) ? quote(text) : text;
}

}  // namespace

Result<client::ClientOptions> client_options(const Arguments& arguments, bool whole_cluster) {
  const Result<Json> session = NodeApi(arguments).json({.target = "/admin/session"});
  if (!session) return session.error();
  auto address = Address::parse((*session)["pb"].text());
  if (!address || !(*session)["ready"].is_true()) {
    return Error{ErrorCode::unavailable, "node " + arguments.text("--node") + " belongs to no cluster yet"};
  }
  address->host = arguments.address("--node").host;  // This name for the node is known to work from here.
  return client::ClientOptions{
      .nodes = {address->text()}, .security = arguments.login, .learn_members = whole_cluster, .timeout = kChatTimeout};
}

std::function<Outcome(const Arguments&)> with_client(ChatAction action, bool whole_cluster) {
  return [action = std::move(action), whole_cluster](const Arguments& arguments) -> Outcome {
    auto options = client_options(arguments, whole_cluster);
    if (!options) return options.error();
    client::Client client(*std::move(options));
    return action(client, arguments);
  };
}

std::vector<Option> in_a_bucket(std::vector<Option> options) {
  options.push_back({.name = "--bucket", .help = "The bucket that holds the documents", .required = true});
  options.push_back({"--type", "The bucket's type", OptionKind::text, std::string(kDefaultType)});
  return options;
}

std::vector<Option> for_a_player(std::vector<Option> options) {
  options.insert(options.begin(), {"PLAYER", "The player's key, such as sum1234"});
  return in_a_bucket(std::move(options));
}

BucketId bucket_of(const Arguments& arguments) { return {arguments.text("--type"), arguments.text("--bucket")}; }

Status check_bucket_name(client::DocumentStore& documents) {
  Status checked = documents.check_bucket();
  if (checked || checked.error().code == ErrorCode::conflict) return checked;
  // After any other failure, the read that follows says whether it matters.
  if (checked.error().code == ErrorCode::not_found) fmt::print(stderr, "warning: {}\n", checked.error().message);
  return Ok{};
}

Status require_used_bucket(client::DocumentStore& documents) {
  Status checked = documents.check_bucket();
  // After any other failure the removal is still worth sending.
  return !checked && checked.error().code == ErrorCode::not_found ? checked : Ok{};
}

void warn_of_damage(const Error& damage) { fmt::print(stderr, "warning: {}\n", damage.message); }

void add_init(Commands& commands, const chat::Format& format) {
  const auto init = [&format](client::Client& client, const Arguments& arguments) -> Outcome {
    return report_change(arguments, client.document_bucket(bucket_of(arguments), format.kind, true));
  };
  commands.push_back({fmt::format("{} init", chat::command_for(format)),
                      "Create the bucket ahead of its first write, so that it is not taken for a mistyped one",
                      fmt::format("kindred {} init --bucket NA1_{}", chat::command_for(format), format.kind),
                      in_a_bucket({}), with_client(init)});
}

Status report_change(const Arguments& arguments, const Status& status) {
  if (!status) return status;
  return print_answer(arguments, Json(Json::Object{{"ok", true}}), [](const Json& /*answer*/) {});
}

Status print_rows(const Arguments& arguments, const Json::Array& rows, const std::vector<std::string>& columns) {
  return print_answer(arguments, Json(rows), [&](const Json& /*answer*/) {
    std::vector<std::string> headings = columns;
    for (std::string& heading : headings) std::ranges::transform(heading, heading.begin(), ::toupper);
    TextTable table(headings);
    for (const Json& row : rows) {
      std::vector<std::string> cells;
      for (const std::string& column : columns) cells.push_back(cell_for(row[column]));
      table.add(std::move(cells));
    }
    table.print();
  });
}

Status ensure_history_type(const Arguments& arguments, const std::string& type) {
  const NodeApi api(arguments);
  const HttpCall show{.target = "/types/" + url_escape(type) + "/props"};
  if (api.json(show)) return Ok{};
  const auto created = api.json({.method = "POST",
                                 .target = "/admin/types/" + url_escape(type),
                                 .body = std::string(client::kHistoryProperties)});
  if (created || api.json(show)) return Ok{};  // Somebody else may have been quicker.
  return created.error();
}

}  // namespace kindred
