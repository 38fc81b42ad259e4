// Has the JID in its argument invite a player, and prints that player's roster.
#include <iostream>

#include "client/roster_store.h"

int main(int /*argc*/, char** argv) {
  kindred::client::Client client({.nodes = {"127.0.0.1:8087"}});
  kindred::client::RosterStore rosters(client, {.name = "rosters"});
  const auto invited = rosters.invite("sum1234", argv[1]);
  const auto roster = rosters.load("sum1234");
  if (!invited || !roster) {
    std::cerr << (invited ? roster.error() : invited.error()).message << '\n';
    return 1;
  }
  for (const auto& contact : roster->contacts()) std::cout << contact.jid << '\n';
}
