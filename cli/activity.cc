#include "cli/activity.h"

#include <fmt/core.h>

#include "base/text.h"
#include "base/units.h"
#include "cli/table.h"
#include "ring/key.h"

namespace kindred {
namespace {

constexpr std::size_t kKeysPrinted = 5;  // --json has more.

void print_load(std::string_view title, const Json& load) {
  if (load["requests"].count() == 0) return;
  fmt::print("{}: {:.1f} a second, median {:.2f} ms, 99th percentile {:.2f} ms\n", title, load["per_second"].number(),
             load["p50_ms"].number(), load["p99_ms"].number());
}

// `cells` gives what a key's row holds after its names.
void print_keys(const Json& list, std::vector<std::string> headings, std::vector<std::string> (*cells)(const Json&)) {
  Json::Array keys = list.items();
  if (keys.empty()) return;
  keys.resize(std::min(keys.size(), kKeysPrinted));
  headings.insert(headings.begin() + 1, {"BUCKET", "TYPE"});
  TextTable table(std::move(headings));
  for (const Json& key : keys) {
    const std::string type = key["type"].text();
    std::vector<std::string> row = cells(key);
    row.insert(row.begin(), {printable(key["key"].text()), printable(key["bucket"].text()),
                             type == kDefaultType ? "" : printable(type)});
    table.add(std::move(row));
  }
  fmt::print("\n");
  table.print();
}

std::string clock_text(const Json& clock) {
  constexpr std::size_t kActorDigits = 6;
  std::string text;
  if (clock.if_object() == nullptr) return text;
  for (const auto& [actor, counter] : *clock.if_object()) {
    text += fmt::format("{}{}:{}", text.empty() ? "" : " ", actor.substr(0, kActorDigits), counter.count());
  }
  return text;
}

std::string holders_of(const Json& sibling, const Json& inspection) {
  std::string names;
  for (const Json& replica : inspection["replicas"].items()) {
    for (const Json& held : replica["siblings"].items()) {
      if (held["vtag"] == sibling["vtag"] && held["lost"] == sibling["lost"])
        names += (names.empty() ? "" : ", ") + replica["node"].text();
    }
  }
  return names;
}

void print_siblings(const Json& inspection) {
  TextTable table({"SIBLING", "WRITTEN", "SIZE", "CONTENT TYPE", "EXPIRES", "HELD BY"});
  for (const Json& sibling : inspection["siblings"].items()) {
    table.add({sibling["vtag"].text(), sibling["written"].text(),
               sibling["deleted"].is_true() ? "deleted"
               : sibling["lost"].is_true()  ? "LOST"
                                            : format_size(sibling["bytes"].count()),
               printable(sibling["content_type"].text()), sibling["expires"].text(), holders_of(sibling, inspection)});
  }
  table.print();
}

}  // namespace

void print_activity(const Json& activity) {
  using Row = std::vector<std::string>;
  if (activity["reads"]["requests"].count() + activity["writes"]["requests"].count() > 0) fmt::print("\n");
  print_load("Reads", activity["reads"]);
  print_load("Writes", activity["writes"]);
  print_keys(activity["hottest"], {"HOTTEST KEY", "READS/MIN", "WRITES/MIN"}, [](const Json& key) {
    return Row{key["reads"].dump(), key["writes"].dump()};
  });
  print_keys(activity["largest"], {"LARGEST OBJECT", "SIZE"},
             [](const Json& key) { return Row{format_size(key["bytes"].count())}; });
  print_keys(activity["most_siblings"], {"MOST SIBLINGS", "SIBLINGS"},
             [](const Json& key) { return Row{key["siblings"].dump()}; });
  print_keys(activity["slow"], {"SLOW REQUEST", "ENDED", "TOOK"}, [](const Json& key) {
    return Row{key["time"].text(),
               fmt::format("{} ms to {} on {}", key["ms"].count(), key["operation"].text(), key["node"].text())};
  });
}

void print_replicas(const Json& inspection) {
  const ObjectKey key{{inspection["type"].text(), inspection["bucket"].text()}, inspection["key"].text()};
  fmt::print("The {} is on arc {}. {}\n\n", describe(key), inspection["arc"].count(), inspection["summary"].text());
  TextTable table({"REPLICA", "ROLE", "VERSION", "SIBLINGS", "CLOCK"});
  bool some_lag = false;
  for (const Json& replica : inspection["replicas"].items()) {
    const std::string state = replica["state"].text();
    some_lag |= state == "behind" || state == "missing";
    table.add({replica["node"].text(), replica["owner"].is_true() ? "owner" : "stray",
               replica["problem"] ? "unknown: " + replica["problem"].text() : state,
               replica["problem"] ? "" : std::to_string(replica["siblings"].items().size()),
               clock_text(replica["clock"])});
  }
  table.print();
  fmt::print("\n");
  print_siblings(inspection);
  if (some_lag) fmt::print("\nThe replicas differ. A read of the key mends that, as does `kindred repair`.\n");
}

}  // namespace kindred
