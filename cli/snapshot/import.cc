#include "cli/commands.h"
#include "cli/snapshot/import_file.h"
#include "cli/snapshot/import_riak.h"

namespace kindred {
namespace {

Outcome import_from_source(const Arguments& arguments) {
  const std::string& source = arguments.text("SOURCE");
  if (source.starts_with(riak_import::kScheme)) return riak_import::run(source, arguments);
  if (source.find("://") != std::string::npos) return WrongUsage{"SOURCE must be a file or riak://HOST:PORT"};
  for (const Option& option : riak_import::options()) {
    if (arguments.given(option.name)) return WrongUsage{option.name + " is only for riak://HOST:PORT"};
  }
  return import_file(source, arguments);
}

}  // namespace

void add_import(Commands& commands) {
  std::vector<Option> options{
      {"SOURCE", "A JSON Lines file, - for stdin, or riak://HOST:PORT, a Riak's protobuf address"},
      {"--type", "Only this bucket type"},
      {"--bucket", "Only this bucket"},
      {"--overwrite", "Replace what the cluster holds wherever it differs", OptionKind::flag},
      {"--revive-deleted", "Also write keys that may have been deleted since", OptionKind::flag}};
  for (Option& option : riak_import::options()) options.push_back(std::move(option));
  commands.push_back({"import", "Copy data into the cluster",
                      "kindred import rosters.jsonl\nkindred import riak://riak1:8087 --verify", std::move(options),
                      import_from_source});
}

}  // namespace kindred
