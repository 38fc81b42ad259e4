#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <tuple>

#include "base/text.h"
#include "base/units.h"
#include "cli/audit.h"
#include "cli/commands.h"
#include "cli/links.h"
#include "cli/output.h"
#include "cli/table.h"
#include "mdc_repl/snapshot/file.h"
#include "mdc_repl/snapshot/json_lines.h"
#include "node/salvage/commands.h"
#include "node/service/lineage.h"
#include "proto/codec.h"

namespace kindred {
namespace {

std::string quarantine_target(const Arguments& arguments, const std::string& action, const std::string& after = "") {
  std::string query = after.empty() ? "" : "&after=" + url_escape(after);
  for (const char* part : {"type", "bucket", "key"}) {
    if (const auto name = arguments.find(std::string("--") + part))
      query += fmt::format("&{}={}", part, url_escape(*name));
  }
  return "/admin/quarantine" + action + (query.empty() ? "" : "?" + query.substr(1));
}

void warn_of_unreadable(std::uint64_t copies) {
  if (copies > 0)
    fmt::print(stderr, "warning: a quarantine file is damaged, and {} of its copies cannot be read\n", copies);
}

void print_quarantined(const Json& copies) {
  if (copies.items().empty()) return fmt::print(stderr, "Nothing is quarantined.\n");
  TextTable table({"NODE", "TYPE", "BUCKET", "KEY", "SIZE", "WRITTEN", "REASON"});
  for (const Json& copy : copies.items()) {
    const auto text = [&copy](std::string_view name) { return printable(copy[name].text()); };
    table.add({text("node"), text("type"), text("bucket"), text("key"), format_size(copy["bytes"].count()),
               text("written"), text("reason")});
  }
  table.print();
}

Outcome list_quarantined(const Arguments& arguments) {
  Json::Array copies;
  Json::Array skipped;
  std::string after;
  do {
    const Result<Json> page = NodeApi(arguments).json({.target = quarantine_target(arguments, "", after)});
    if (!page) return page.error();
    for (const Json& copy : (*page)["copies"].items()) copies.push_back(copy);
    warn_of_unreadable((*page)["unreadable"].count());
    if (skipped.empty()) skipped = (*page)["skipped"].items();
    after = (*page)["next"].text();
  } while (!after.empty());
  std::ranges::sort(copies, {}, [](const Json& copy) {
    return std::tuple(copy["type"].text(), copy["bucket"].text(), copy["key"].text(), copy["node"].text());
  });
  const Status printed = print_answer(arguments, Json(std::move(copies)), print_quarantined);
  return printed ? check_none_skipped(Json::Object{{"skipped", skipped}}) : printed;
}

Outcome export_quarantined(const Arguments& arguments) {
  audit(arguments, "export", "of the quarantine");
  Json::Array skipped;
  std::string after;
  do {
    const Result<HttpAnswer> answer =
        NodeApi(arguments).send({.target = quarantine_target(arguments, "/copies", after)});
    if (!answer || !answer->ok()) return answer ? answer->error() : answer.error();
    Result<QuarantinePage> page = codec::decode<QuarantinePage>(answer->body);
    if (!page) return page.error();
    for (QuarantinedCopy& copy : page->batch.copies) {
      hide_erased_parts(copy.object);
      const std::string line = snapshot::to_line(copy.key, copy.object, arguments.given("--unzip")) + '\n';
      if (std::fwrite(line.data(), 1, line.size(), stdout) != line.size())
        return snapshot::file_error("write", "the output", errno);
    }
    warn_of_unreadable(page->batch.unreadable);
    if (skipped.empty()) skipped.assign(page->skipped.begin(), page->skipped.end());
    after = page->next;
  } while (!after.empty());
  if (std::fflush(stdout) != 0) return snapshot::file_error("write", "the output", errno);
  return check_none_skipped(Json::Object{{"skipped", skipped}});
}

Outcome resolve_quarantined(const Arguments& arguments, const std::string& action, std::string_view done) {
  const HttpCall call{
      .method = "POST", .target = quarantine_target(arguments, action), .timeout = std::chrono::days(7)};
  const Result<Json> resolved = NodeApi(arguments).json(call);
  const Status printed = print_answer(arguments, resolved, [done](const Json& answer) {
    const std::uint64_t copies = answer["copies"].count();
    fmt::print("{} {} {}.\n", done, copies, copies == 1 ? "copy" : "copies");
  });
  return printed ? check_none_skipped(*resolved) : printed;
}

Outcome merge_quarantined(const Arguments& arguments) {
  if (!confirmed(arguments, "Serve the quarantined copies, even if their keys were deleted?")) {
    return WrongUsage{"nothing was merged; add --yes to serve the quarantined copies, even if their keys were deleted"};
  }
  audit(arguments, "restore", "from the quarantine");
  return resolve_quarantined(arguments, "/merge", "Merged");
}

Outcome discard_quarantined(const Arguments& arguments) {
  if (!confirmed(arguments, "Delete the quarantined copies for good?")) {
    return WrongUsage{"nothing was discarded; add --yes to delete the quarantined copies for good"};
  }
  return resolve_quarantined(arguments, "/discard", "Discarded");
}

Command quarantine_command(const std::string& name, std::string summary, const std::string& example,
                           std::vector<Option> options, Outcome (*run)(const Arguments&)) {
  options.insert(options.begin(),
                 {name_option("--type", "Only this bucket type"), name_option("--bucket", "Only this bucket"),
                  name_option("--key", "Only this key of that bucket")});
  const auto checked = [run](const Arguments& arguments) -> Outcome {
    if (arguments.given("--key") && !arguments.given("--bucket")) return WrongUsage{"--key needs --bucket"};
    return run(arguments);
  };
  return {"quarantine " + name, std::move(summary), "kindred quarantine " + name + " " + example, std::move(options),
          checked};
}

}  // namespace

void add_quarantine(Commands& commands) {
  const Option yes{"--yes", "Do not ask", OptionKind::flag};
  const Option unzip{"--unzip", "Show JSON values, gzipped or not, as JSON; leave out clocks", OptionKind::flag};
  commands.insert(
      commands.end(),
      {{"quarantine", "Decide about salvaged copies that may have been deleted", "kindred quarantine list"},
       quarantine_command("list", "Show the quarantined copies", "--bucket NA1_roster", {}, list_quarantined),
       quarantine_command("export", "Print them as JSON Lines", "--bucket NA1_roster > doubtful.jsonl", {unzip},
                          export_quarantined),
       quarantine_command("merge", "Serve them again", "--bucket NA1_roster --key sum1234 --yes", {yes},
                          merge_quarantined),
       quarantine_command("discard", "Delete them for good", "--yes", {yes}, discard_quarantined)});
}

}  // namespace kindred
