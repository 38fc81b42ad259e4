// Sixteen chat servers invite one player at the same moment, and no invitation is lost.
//
//   example_invite 127.0.0.1:8087 127.0.0.1:8088 127.0.0.1:8089

#include <iostream>

#include "client/roster_store.h"

int main(int argc, char** argv) {
  using namespace kindred::client;
  constexpr int kServers = 16;
  const kindred::BucketId bucket{.name = "example_roster"};
  std::vector<std::string> nodes(argv + 1, argv + argc);
  if (nodes.empty()) nodes = ClientOptions().nodes;

  // A real chat server has one Client for the whole process. Here each thread plays a server with a node of its own.
  std::vector<std::future<kindred::Result<kindred::chat::Transition>>> invitations;
  for (int server = 0; server < kServers; ++server) {
    invitations.push_back(std::async(std::launch::async, [&, server] {
      Client client({.nodes = {nodes[server % nodes.size()]}, .learn_members = false});
      return RosterStore(client, bucket).invite("sum1234", "sum" + std::to_string(server) + "@chat.example");
    }));
  }
  for (auto& invitation : invitations) {
    if (const auto done = invitation.get(); !done) std::cerr << done.error().message << '\n';
  }

  // The cluster kept the versions that raced. Loading merges them and writes the result back.
  Client client({.nodes = nodes});
  const auto roster = RosterStore(client, bucket).load("sum1234");
  if (!roster) {
    std::cerr << roster.error().message << '\n';
    return 1;
  }
  for (const auto& contact : roster->contacts()) std::cout << contact.jid << ' ' << contact.subscription.ask() << '\n';
  return roster->contacts().size() == kServers ? 0 : 1;
}
