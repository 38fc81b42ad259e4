#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <fstream>

#include "base/ascii.h"
#include "base/text.h"
#include "cli/delivery/commands.h"
#include "cli/node_api.h"
#include "cli/output.h"
#include "cli/table.h"
#include "cli/units.h"
#include "node/delivery/destination.h"

namespace kindred {
namespace {

std::string flag_for(std::string_view knob) {
  std::string flag = "--" + std::string(knob);
  std::ranges::replace(flag, '_', '-');
  return flag;
}

bool is_size(std::string_view knob) { return knob.ends_with("_bytes"); }

// Without a byte order mark, carriage returns or a final line break, which editors add unasked.
Result<std::string> read_setting_file(const std::string& path) {
  constexpr std::size_t kLargest = 32 << 10;
  std::ifstream file(path, std::ios::binary);
  std::string text(kLargest + 1, '\0');
  if (file.is_open()) file.read(text.data(), static_cast<std::streamsize>(text.size()));
  if (!file.is_open() || file.bad()) return Error{ErrorCode::io, "cannot read " + path + ": " + std::strerror(errno)};
  if (!file.eof()) return Error{ErrorCode::too_large, path + " is over the limit of 32 KiB"};
  text.resize(static_cast<std::size_t>(file.gcount()));
  if (text.find('\0') != std::string::npos) return Error{ErrorCode::invalid, path + " is not text; save it as UTF-8"};
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  std::erase(text, '\r');
  text.erase(text.find_last_not_of('\n') + 1);
  if (text.empty()) return Error{ErrorCode::invalid, path + " is empty"};
  return text;
}

Result<Json> headers_in(const Arguments& arguments) {
  std::string lines = arguments.find("--header").value_or("");
  if (arguments.given("--headers-file")) {
    const Result<std::string> more = read_setting_file(arguments.text("--headers-file"));
    if (!more) return more.error();
    lines += '\n' + *more;
  }
  Json::Object headers;
  for (const std::string_view line : split(lines, "\n")) {
    if (trimmed(line).empty()) continue;
    const std::size_t colon = line.find(':');
    if (colon == std::string_view::npos) return Error{ErrorCode::invalid, "write each header as 'Name: value'"};
    headers.emplace_back(trimmed(line.substr(0, colon)), trimmed(line.substr(colon + 1)));
  }
  return Json(std::move(headers));
}

Result<Json> definition_in(const Arguments& arguments) {
  const Result<Json> headers = headers_in(arguments);
  if (!headers) return headers.error();
  Json::Object definition{{"url", arguments.text("URL")}, {"headers", *headers}};
  for (const auto& [flag, member] : {std::pair("--secret-file", "secret"), std::pair("--receiver-ca", "ca")}) {
    if (!arguments.given(flag)) continue;
    const Result<std::string> text = read_setting_file(arguments.text(flag));
    if (!text) return text.error();
    definition.emplace_back(member, *text);
  }
  for (const auto& knob : delivery::count_knobs()) {
    const std::string flag = flag_for(knob.name);
    if (!arguments.given(flag)) continue;
    definition.emplace_back(knob.name, is_size(knob.name) ? arguments.size(flag) : arguments.count(flag));
  }
  for (const auto& knob : delivery::duration_knobs()) {
    const std::string flag = flag_for(knob.name);
    if (!arguments.given(flag)) continue;
    definition.emplace_back(std::string(knob.name) + "_seconds",
                            std::chrono::duration<double>(arguments.duration(flag)).count());
  }
  return Json(std::move(definition));
}

std::vector<Option> definition_options() {
  std::vector<Option> options{
      {"NAME", "A name for it. Adding it again replaces all of its definition, and keeps its jobs"},
      {"URL", "Where each job is posted, by http or https"},
      {"--header", "'Name: value' to send with each request; may be repeated", OptionKind::lines},
      {"--headers-file", "The same from a file, one on each line"},
      {"--secret-file", "Sign each request with the secret in this file"},
      {"--receiver-ca", "A PEM file of the authorities to trust for this URL, in place of the system's"}};
  const delivery::Policy usual;
  for (const auto& knob : delivery::count_knobs()) {
    const std::uint64_t value = usual.*knob.member;
    options.push_back({.name = flag_for(knob.name),
                       .help = std::string(knob.help),
                       .kind = is_size(knob.name) ? OptionKind::size : OptionKind::count,
                       .fallback = is_size(knob.name) ? format_size(value) : std::to_string(value),
                       .least = std::to_string(knob.least),
                       .most = std::to_string(knob.most)});
  }
  for (const auto& knob : delivery::duration_knobs()) {
    options.push_back({.name = flag_for(knob.name),
                       .help = std::string(knob.help),
                       .kind = OptionKind::duration,
                       .fallback = format_duration(usual.*knob.member),
                       .least = format_duration(knob.least),
                       .most = format_duration(knob.most)});
  }
  return options;
}

std::string note_on(const Json& destination) {
  if (destination["problem"]) return destination["problem"].text();
  if (destination["state"] != "active" || destination["backlog"].count() == 0) return "";
  std::string failing = destination["failing"].is_true() ? "failing: " + destination["last_failure"].text() : "";
  if (!destination["ramp_rate"]) return failing;
  return fmt::format("{}; held to {} a second", failing.empty() ? "ramping up" : failing,
                     destination["ramp_rate"].count());
}

void print_destination_table(const Json::Array& destinations) {
  Table table({"NAME", "RECEIVER", "STATE", "DRIVER", "BACKLOG", "RETRYING", "OLDEST", "NOTE"});
  for (const Json& entry : destinations) {
    const auto figure = [&entry](const char* name) { return entry[name] ? entry[name].dump() : ""; };
    const auto age = std::chrono::seconds(static_cast<std::int64_t>(entry["oldest_seconds"].number()));
    table.add({entry["name"].text(), entry["origin"].text(), entry["state"].text(), entry["driver"].text(),
               figure("backlog"), figure("awaiting_retry"), entry["oldest_seconds"] ? format_duration(age) : "",
               note_on(entry)});
  }
  table.print();
}

void print_destinations(const Json& all) {
  if (!all["destinations"].items().empty()) return print_destination_table(all["destinations"].items());
  fmt::print("There is no destination. `kindred delivery add NAME URL` makes one.\n");
}

void print_destination_row(const Json& destination) { print_destination_table({destination}); }

void print_destination(const Json& entry) {
  print_destination_row(entry);
  if (!entry["backlog"]) return;
  const auto count = [&entry](const char* name) { return entry[name].count(); };
  if (entry["taking_over"].is_true()) fmt::print("\nThe driver is still looking for earlier jobs.\n");
  fmt::print(
      "\nSince {} began to drive it:\n"
      "  jobs:      {} accepted, {} taken over, {} refused; {} succeeded, {} discarded, {} archived\n"
      "  attempts:  {} made, {} failed, {} possible duplicates\n",
      entry["driver"].text(), count("accepted"), count("taken_over"), count("refused"), count("succeeded"),
      count("discarded"), count("archived"), count("attempts"), count("failed"), count("possible_duplicates"));
  if (entry["last_failure"]) fmt::print("  last failure: {}\n", entry["last_failure"].text());
  if (count("queues") == 0) return;
  fmt::print("\nSources with jobs: {}\n", count("queues"));
  Table table({"SOURCE", "BACKLOG"});
  for (const Json& queue : entry["longest_queues"].items()) {
    const Json& source = queue["source"];
    table.add({source.if_string() != nullptr ? printable(source.text()) : source.dump(), queue["backlog"].dump()});
  }
  table.print();
}

Outcome add_destination(const Arguments& arguments) {
  if (const Status name = delivery::check_destination_name(arguments.text("NAME")); !name) {
    return WrongUsage{name.error().message};
  }
  const Result<Json> definition = definition_in(arguments);
  if (!definition) return definition.error();
  const HttpCall call{.method = "PUT", .target = destination_path(arguments.text("NAME")), .body = definition->dump()};
  return print_answer(arguments, NodeApi(arguments).json(call), print_destination_row);
}

Outcome list_destinations(const Arguments& arguments) {
  return print_answer(arguments, NodeApi(arguments).json({.target = "/admin/deliveries"}), print_destinations);
}

Outcome show_backlog(const Arguments& arguments) {
  if (arguments.text("NAME").empty()) return list_destinations(arguments);
  const HttpCall call{.target = destination_path(arguments.text("NAME"))};
  return print_answer(arguments, NodeApi(arguments).json(call), print_destination);
}

std::function<Outcome(const Arguments&)> changing_mode(const char* action) {
  return [action](const Arguments& arguments) -> Outcome {
    const HttpCall call{.method = "POST", .target = destination_path(arguments.text("NAME")) + action};
    return print_answer(arguments, NodeApi(arguments).json(call), print_destination_row);
  };
}

Outcome remove_destination(const Arguments& arguments) {
  const HttpCall call{
      .method = "DELETE",
      .target = destination_path(arguments.text("NAME")) + (arguments.given("--force") ? "?force=true" : ""),
      .timeout = std::chrono::days(1)};
  return print_answer(arguments, NodeApi(arguments).json(call),
                      [](const Json& answer) { fmt::print("Removed destination {}.\n", answer["removed"].text()); });
}

}  // namespace

std::string destination_path(const std::string& name) { return "/admin/deliveries/" + url_escape(name); }

void add_delivery(Commands& commands) {
  const Option name{"NAME", "The destination"};
  const std::string adding = "kindred delivery add push https://push.example.com/notify";
  commands.insert(
      commands.end(),
      {{"delivery", "Deliver jobs to outside services over HTTP", adding + "\nkindred delivery status push"},
       {"delivery add", "Define a destination. Jobs for it are posted to /deliveries/NAME?source=SOURCE",
        adding + "\n" + adding + " --rate 500 --source-rate 10 --header 'Authorization: Bearer abc' --secret-file key",
        definition_options(), add_destination},
       {"delivery list", "Show each destination and its backlog", "kindred delivery list", {}, list_destinations},
       {"delivery status",
        "Show a destination's backlog, outcomes and longest queues",
        "kindred delivery status push",
        {{"NAME", "The destination; with none, as `list`", OptionKind::text, ""}},
        show_backlog},
       {"delivery pause",
        "Send nothing, and go on taking jobs",
        "kindred delivery pause push",
        {name},
        changing_mode("/pause")},
       {"delivery resume",
        "Send again, slowly at first",
        "kindred delivery resume push",
        {name},
        changing_mode("/resume")},
       {"delivery remove",
        "Remove a destination that has no jobs left",
        "kindred delivery remove push",
        {name, {"--force", "Delete its unfinished and archived jobs", OptionKind::flag}},
        remove_destination}});
}

}  // namespace kindred
