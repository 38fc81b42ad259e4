#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>

#include "base/result.h"
#include "node/node.h"
#include "test/sim/world/process.h"

namespace kindred::sim {

enum class Stop {
  clean,      // The node is destroyed in good order.
  kill,       // As kill -9: what the operating system has is kept.
  power_cut,  // What was not synced may be lost.
};

// Something that a client or an operator asks of a node. It runs on the loop of the shard that it is given.
template <typename T>
using Request = std::function<void(Node&, Shard&, Callback<T>)>;

// A computer that runs one node. Call it from outside the node's own tasks.
class Machine {
 public:
  // Runs whenever a node has opened, to add parts to it. What it returns is destroyed just before that node.
  using Extension = std::function<std::shared_ptr<void>(Node&, Host&)>;

  Machine(Scheduler& scheduler, Network& network, NodeOptions options, std::uint32_t most_loops, Extension extension);
  ~Machine() { stop(Stop::kill); }

  [[nodiscard]] const std::string& name() const { return options_.name; }
  [[nodiscard]] const std::string& address() const { return options_.peer_address; }

  // A change counts from the next start.
  NodeOptions& options() { return options_; }
  Hardware& hardware() { return hardware_; }
  Disk& disk() { return hardware_.disk; }

  // Each of these four does nothing if it has been done already.
  Status start();
  void stop(Stop how);
  void pause();  // As SIGSTOP. Clocks go on, and frames and requests wait.
  void resume();

  // Stops in the midst of its disk work, once `skip` more changes have been made.
  void stop_while_writing(Stop how, std::size_t skip);

  [[nodiscard]] bool running() const { return node_ != nullptr; }
  [[nodiscard]] bool paused() const { return paused_; }

  // It must be running. The reference lasts until it stops, which it may also do by itself.
  Node& node() { return *node_; }
  void* extra_parts() { return extra_parts_.get(); }  // What the extension returned.

  // Calls `request` on a shard's loop, as a client's connection would. `done` is called later and outside the node:
  // with ErrorCode::outcome_unknown if the node stops first. `shard` wraps around.
  template <typename T>
  void ask(Request<T> request, std::type_identity_t<Callback<T>> done, std::size_t shard = 0) {
    const std::uint64_t id = ++requests_made_;
    unanswered_[id] = [done](const Error& error) { done(error); };
    post(shard, [this, id, request = std::move(request), done](Shard& on) {
      request(*node_, on, [this, id, done](Result<T> result) {
        if (unanswered_.erase(id) == 0) answered_twice();
        hardware_.scheduler.after({}, [done, result = std::move(result)]() mutable { done(std::move(result)); });
      });
    });
  }

 private:
  void post(std::size_t shard, std::function<void(Shard&)> task);
  void fail_unanswered();
  void answered_twice() const;
  void note(std::string_view what) const { hardware_.scheduler.note(name(), what); }

  Hardware hardware_;
  NodeOptions options_;
  std::uint32_t most_loops_;
  std::string folder_id_;
  Extension extension_;
  std::unique_ptr<Process> process_;
  std::unique_ptr<Node> node_;
  std::shared_ptr<void> extra_parts_;
  bool paused_ = false;
  std::uint64_t requests_made_ = 0;
  std::map<std::uint64_t, std::function<void(const Error&)>> unanswered_;
};

}  // namespace kindred::sim
