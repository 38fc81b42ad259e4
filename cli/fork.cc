#include "server/fork.h"

#include <fmt/core.h>

#include <filesystem>

#include "base/text.h"
#include "cli/commands.h"
#include "node/view/addresses.h"

namespace kindred {
namespace {

Outcome run_fork(const Arguments& arguments) {
  const std::string& folder = arguments.text("--data-dir");
  if (const Status name = check_name("--cluster", arguments.text("--cluster")); !name) {
    return WrongUsage{name.error().message};
  }
  const Result<std::vector<Founder>> members = parse_founders(arguments.text("--members"));
  if (!members) return WrongUsage{members.error().message};
  if (std::error_code error; !std::filesystem::is_directory(folder, error)) {
    return Error{ErrorCode::not_found, "there is no folder " + quote(folder) + "; give the copy in --data-dir"};
  }
  const Fork fork{arguments.text("--cluster"), *members};
  const Result<ForkedMember> forked = fork_data_folder(folder, fork, arguments.given("--force"));
  if (!forked) return forked.error();
  fmt::print(
      "{0} now holds {1} of cluster {2}, whose id is {3:016x}. Every folder of that cluster must show this id.\n"
      "It has no replication links, and its delivery destinations are paused.\n"
      "Start it with --cluster {2} --peer {4}\n",
      folder, forked->member.name, arguments.text("--cluster"), static_cast<std::uint64_t>(forked->cluster),
      forked->member.address);
  return Ok{};
}

}  // namespace

void add_fork(Commands& commands) {
  commands.push_back(
      {.name = "cluster fork",
       .summary = "Make a copied data folder part of a new, separate cluster; run it on each copy",
       .example = "kindred cluster fork --data-dir /var/lib/kindred --cluster staging "
                  "--members n1=10.9.0.1:8187,n2=10.9.0.2:8187",
       .options = {{.name = "--data-dir", .help = "The copy, which no node may be using", .required = true},
                   {.name = "--cluster", .help = "The new cluster's name", .required = true},
                   {.name = "--members",
                    .help = "Every member's new peer address, the same for each copy: NAME=HOST:PORT,...",
                    .required = true},
                   {"--force", "Go ahead even if the folder seems to be the original", OptionKind::flag}},
       .run = run_fork,
       .asks_a_node = false});
}

}  // namespace kindred
