// A chat back end with made-up players, and a checker of what it stored. Kill, freeze and add nodes while it runs.
//
//   kindred type create history '{"props":{"placement_prefix":4,"document_kind":"message"}}'
//   kindred delivery add example_push https://push.example.com/notify
//   example_chat_backend 127.0.0.1:8087 127.0.0.1:8088
//
// Each line on stdin prints the counts so far. "stop" ends the players. At the end of the input, for which the cluster
// should be whole again, it checks that nothing is lost or revived.

#include <atomic>
#include <iostream>
#include <thread>

#include "examples/chat_backend/players.h"

int main(int argc, char** argv) {
  using namespace example;
  constexpr unsigned kThreads = 4;
  Backend backend({.nodes = {argv + 1, argv + argc}, .timeout = std::chrono::seconds(30)});
  if (const Status created = backend.create_buckets(); !created) {
    std::cerr << created.error().message << '\n';
    return 1;
  }
  Checker checker;
  const std::string run = std::to_string(std::random_device()());
  std::atomic<std::size_t> done = 0;
  std::atomic<std::size_t> failed = 0;

  std::vector<std::jthread> threads;
  for (unsigned thread = 0; thread < kThreads; ++thread) {
    threads.emplace_back([&, thread](const std::stop_token& stop) {
      for (Players players(backend, checker, run, thread); !stop.stop_requested();) {
        const Status acted = players.act();
        ++(acted ? done : failed);
        if (!acted) std::cerr << acted.error().message + "\n";
      }
    });
  }
  for (std::string line; std::getline(std::cin, line);) {
    if (line == "stop") threads.clear();
    std::cout << "done " << done << " failed " << failed << std::endl;
  }
  threads.clear();

  const auto found = Players::survey(backend, run);
  if (!found) {
    std::cerr << found.error().message << '\n';
    return 1;
  }
  const std::vector<std::string> violations = checker.violations(*found);
  for (const std::string& violation : violations) std::cout << violation << '\n';
  std::cout << "messages " << checker.shared_promises() << '\n';
  std::cout << "found " << found->size() << " violations " << violations.size() << '\n';
  return violations.empty() ? 0 : 1;
}
