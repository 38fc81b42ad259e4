#include "cli/riak_import/import.h"

#include "cli/commands.h"

namespace kindred {
namespace {

Outcome run_import(const Arguments& arguments) {
  const std::string& source = arguments.text("SOURCE");
  if (source.starts_with(riak_import::kScheme)) return riak_import::run(source, arguments);
  return WrongUsage{"SOURCE must be riak://HOST:PORT"};
}

}  // namespace

void add_import(Commands& commands) {
  std::vector<Option> options{{"SOURCE", "riak://HOST:PORT, a running Riak's protobuf address"},
                              {"--type", "Only this bucket type"},
                              {"--bucket", "Only this bucket"}};
  for (Option& option : riak_import::options()) options.push_back(std::move(option));
  commands.push_back({"import", "Copy data into the cluster", "kindred import riak://riak1:8087 --verify",
                      std::move(options), run_import});
}

}  // namespace kindred
