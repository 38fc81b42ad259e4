#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "chat/archive.h"

namespace kindred::chat {

// Counts the positions in any range by reading a few documents, however many there are.
//
// Each node is a document, whose key is the root's and the digits that its positions start with. A leaf lists its
// positions. One that outgrows that hands them to children, by their next two digits, and keeps a count for each child.
// Sets and counts only grow, so nodes merge. Writers that race leave a count too low, and so each repeats its changes
// until none is left; the last of them to look sees what all have written.
//
// This class does no I/O. A call notes the nodes that it lacks, and its answer counts only if it lacked none. So the
// caller provides those and calls again. One object serves any number of trees.
class CountTrees {
 public:
  using Positions = std::set<Position>;

  struct Node {
    std::string key;
    Document document;
  };

  struct Changes {
    std::vector<Node> grown;  // To be written first, in any order.
    std::vector<Node> split;  // They have handed positions down, so each is written only after all before it.

    [[nodiscard]] bool empty() const { return grown.empty() && split.empty(); }
  };

  // A key with no document is an empty leaf.
  void provide(const std::string& key, Document node) { nodes_[key] = std::move(node); }
  [[nodiscard]] std::set<std::string> take_lacking() { return std::exchange(lacking_, {}); }

  // How many positions are at least `from` and below `to`, in the tree or in `more`. One that is in both counts once.
  [[nodiscard]] std::uint64_t count(const std::string& root, std::string_view from, std::string_view to,
                                    const Positions& more);

  // Among those from `from` on, the position that has `rank` - 1 above it. Empty if there are fewer.
  [[nodiscard]] Position from_the_top(const std::string& root, std::uint64_t rank, std::string_view from,
                                      const Positions& more);

  [[nodiscard]] bool holds(const std::string& root, const Position& position);

  // Adds to `changes` what must be written for the tree to hold and count these positions.
  void plan_adding(const std::string& root, const Positions& positions, Changes& changes);

  // Nothing in or under the node is above this.
  [[nodiscard]] static std::string_view highest_in(const Document& node);

 private:
  struct Bounds {
    std::string_view from;
    std::string_view to;
  };
  struct Summary {
    std::uint64_t count = 0;
    Position highest;
  };

  const Document* find(const std::string& key);
  void read_ahead(const std::string& root, std::string_view start, std::string_view bound);
  std::uint64_t count_under(const std::string& root, const std::string& digits, Bounds bounds, Positions more);
  Summary add_under(const std::string& root, const std::string& digits, Positions positions, Changes& changes);

  std::map<std::string, Document> nodes_;
  std::set<std::string> lacking_;
};

}  // namespace kindred::chat
