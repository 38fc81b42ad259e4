#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/node_api.h"
#include "cli/output.h"
#include "cli/table.h"
#include "cli/transfers.h"

namespace kindred {
namespace {

std::string joined_names(const Json& names) {
  std::vector<std::string> texts;
  for (const Json& name : names.items()) texts.push_back(name.text());
  return fmt::format("{}", fmt::join(texts, ", "));
}

void print_lost_keys(const Json& lost) {
  if (!lost["skipped"].items().empty()) {
    fmt::print(stderr, "warning: {} did not answer, and may have sound copies or other lost keys\n",
               joined_names(lost["skipped"]));
  }
  if (lost["keys"].items().empty()) return fmt::print("No key has lost a value.\n");
  TextTable table({"KEY", "BUCKET", "TYPE", "LOST ON"});
  for (const Json& key : lost["keys"].items()) {
    table.add({printable(key["key"].text()), printable(key["bucket"].text()), printable(key["type"].text()),
               joined_names(key["nodes"])});
  }
  table.print();
  if (lost["more"].is_true()) fmt::print("There are more than can be listed; `kindred status` counts them.\n");
  fmt::print(
      "\nA key heals by itself if a member that is up has a sound copy. For those that stay, restore a snapshot with\n"
      "`kindred snapshot restore`, put or delete each key, or give the values up with `kindred accept-loss`.\n");
}

// A key that went with its owners' stores has left no name to list.
void warn_of_lost_arcs(const Json& status) {
  const auto has_some = [](const Json& node) { return node["possibly_lost_arcs"].count() > 0; };
  if (std::ranges::none_of(status["nodes"].items(), has_some)) return;
  fmt::print(stderr, "warning: keys may be lost whole, which this cannot list; `kindred status` says what to do\n");
}

Outcome list_lost(const Arguments& arguments) {
  const NodeApi node(arguments);
  const Result<Json> status = fetch_status(node);
  if (!status) return status.error();
  warn_of_lost_arcs(*status);
  return print_answer(arguments, node.json({.target = "/admin/lost"}), print_lost_keys);
}

}  // namespace

void add_lost(Commands& commands) {
  commands.push_back({.name = "lost",
                      .summary = "List the keys that have lost a value to disk damage",
                      .example = "kindred lost --json | jq -r '.keys[].key'",
                      .run = list_lost});
}

}  // namespace kindred
