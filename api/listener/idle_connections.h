#pragma once

#include <boost/intrusive/list.hpp>

#include "api/listener/client_socket.h"
#include "base/time.h"

namespace kindred {

// One shard's connections that are waiting for their clients, so that a newcomer can take the place of one when the
// node has no file descriptor to spare. Used on that shard's loop.
class IdleConnections {
 public:
  // Part of a connection. It leaves the list when unlink() is called or it is destroyed.
  struct Entry : boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>> {
    explicit Entry(ClientSocket& client) : socket(client) {}

    ClientSocket& socket;
    bool has_made_request = false;
    Instant since;
  };

  // A client that has made a request keeps its connection through a silence of `patience`, since it is probably in
  // somebody's pool.
  explicit IdleConnections(Duration patience) : patience_(patience) {}

  void add(Entry& entry, Instant now) {
    entry.unlink();
    entry.since = now;
    (entry.has_made_request ? used_ : unused_).push_back(entry);
  }

  // False if none has been silent for long enough.
  bool close_one(Instant now) {
    constexpr Duration kTimeForFirstRequest = std::chrono::seconds(1);
    return close_oldest(unused_, now - kTimeForFirstRequest) || close_oldest(used_, now - patience_);
  }

 private:
  using List = boost::intrusive::list<Entry, boost::intrusive::constant_time_size<false>>;

  static bool close_oldest(List& list, Instant silent_since) {
    while (!list.empty() && list.front().since <= silent_since) {
      ClientSocket& socket = list.front().socket;
      list.pop_front();
      if (socket.has_unread()) continue;
      socket.close();
      return true;
    }
    return false;
  }

  Duration patience_;
  List unused_;
  List used_;
};

}  // namespace kindred
