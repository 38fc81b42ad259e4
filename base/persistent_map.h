#pragma once

#include <algorithm>
#include <memory>
#include <utility>

namespace kindred {

// A sorted map that costs nothing to copy: an AVL tree whose nodes never change, so that copies share them, on any
// thread. Setting a key makes new nodes along one path. Keys cannot be erased.
template <typename Key, typename Value>
class PersistentMap {
 public:
  // Null if there is none.
  [[nodiscard]] const Value* find(const Key& key) const {
    for (const Node* node = root_.get(); node != nullptr;) {
      const auto order = key <=> node->entry->first;
      if (order == 0) return &node->entry->second;
      node = (order < 0 ? node->left : node->right).get();
    }
    return nullptr;
  }

  void set(Key key, Value value) {
    root_ = with(root_, std::make_shared<const Pair>(std::move(key), std::move(value)));
  }

  // Calls `visit(key, value)` in order, from the first key that is not below `first`, for as long as it returns true.
  template <typename Visit>
  void visit_from(const Key& first, Visit visit) const {
    walk(root_.get(), &first, visit);
  }

  // Whether one is a copy of the other, and neither has been changed since.
  [[nodiscard]] bool is_same(const PersistentMap& other) const { return root_ == other.root_; }

 private:
  struct Node;
  using Pair = std::pair<Key, Value>;
  using Entry = std::shared_ptr<const Pair>;
  using Tree = std::shared_ptr<const Node>;
  struct Node {
    Tree left;
    Entry entry;
    Tree right;
    int height;
  };

  static int height(const Tree& tree) { return tree ? tree->height : 0; }

  static Tree join(const Tree& left, const Entry& entry, const Tree& right) {
    return std::make_shared<const Node>(Node{left, entry, right, 1 + std::max(height(left), height(right))});
  }

  // As join(), for sides whose heights differ by up to two.
  static Tree balance(const Tree& left, const Entry& entry, const Tree& right) {
    if (height(left) > height(right) + 1) {
      const Tree& inner = left->right;
      if (height(left->left) >= height(inner)) return join(left->left, left->entry, join(inner, entry, right));
      return join(join(left->left, left->entry, inner->left), inner->entry, join(inner->right, entry, right));
    }
    if (height(right) > height(left) + 1) {
      const Tree& inner = right->left;
      if (height(right->right) >= height(inner)) return join(join(left, entry, inner), right->entry, right->right);
      return join(join(left, entry, inner->left), inner->entry, join(inner->right, right->entry, right->right));
    }
    return join(left, entry, right);
  }

  static Tree with(const Tree& tree, const Entry& entry) {
    if (!tree) return join(nullptr, entry, nullptr);
    const auto order = entry->first <=> tree->entry->first;
    if (order == 0) return join(tree->left, entry, tree->right);
    return order < 0 ? balance(with(tree->left, entry), tree->entry, tree->right)
                     : balance(tree->left, tree->entry, with(tree->right, entry));
  }

  // `first` is null where no key can be below it.
  template <typename Visit>
  static bool walk(const Node* node, const Key* first, Visit& visit) {
    if (node == nullptr) return true;
    if (first != nullptr && node->entry->first < *first) return walk(node->right.get(), first, visit);
    return walk(node->left.get(), first, visit) && visit(node->entry->first, node->entry->second) &&
           walk(node->right.get(), nullptr, visit);
  }

  Tree root_;
};

}  // namespace kindred
