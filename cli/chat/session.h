#pragma once

#include <string>
#include <vector>

#include "base/json.h"
#include "cli/command.h"
#include "client/document_store.h"

// What the chat subcommands share.
namespace kindred {

// Asks --node for its protobuf address. The client talks to that node alone, unless `whole_cluster`.
Result<client::ClientOptions> client_options(const Arguments& arguments, bool whole_cluster = false);

using ChatAction = std::function<Outcome(client::Client&, const Arguments&)>;

// For Command::run.
[[nodiscard]] std::function<Outcome(const Arguments&)> with_client(ChatAction action, bool whole_cluster = false);

// `options`, followed by --bucket and --type.
[[nodiscard]] std::vector<Option> in_a_bucket(std::vector<Option> options);

// PLAYER, followed by what in_a_bucket() gives.
[[nodiscard]] std::vector<Option> for_a_player(std::vector<Option> options = {});

[[nodiscard]] BucketId bucket_of(const Arguments& arguments);

// For commands that only read, to which a wrong bucket looks like an empty answer. Fails if it is for another kind of
// document, and warns if it has never been used.
Status check_bucket_name(client::DocumentStore& documents);

// For removals, which in a mistyped bucket would seem to work. Fails also if the bucket has never been used.
Status require_used_bucket(client::DocumentStore& documents);

// Reports a sibling that is passed over on stderr.
void warn_of_damage(const Error& damage);

// Adds `kindred KIND init`.
void add_init(Commands& commands, const chat::Format& format);

// A change prints nothing, or {"ok":true} under --json.
Status report_change(const Arguments& arguments, const Status& status);

template <typename T>
Status report_change(const Arguments& arguments, const Result<T>& result) {
  return report_change(arguments, result ? Status(Ok{}) : Status(result.error()));
}

// Prints an array of objects: as it is under --json, and otherwise as a table of these members.
Status print_rows(const Arguments& arguments, const Json::Array& rows, const std::vector<std::string>& columns);

// Creates the bucket type for channel history, unless it exists.
Status ensure_history_type(const Arguments& arguments, const std::string& type);

}  // namespace kindred
