#pragma once

#include <random>

#include "examples/chat_backend/backend.h"
#include "examples/chat_backend/checker.h"

namespace example {

// One thread's made-up players. Strangers come, each only once, and deal with a few regulars whom all threads share.
class Players {
 public:
  // `run` keeps this run's names apart from those of earlier runs on the same cluster.
  Players(Backend& backend, Checker& checker, std::string run, unsigned thread)
      : backend_(backend), checker_(checker), run_(std::move(run)), thread_(thread), random_(thread) {}

  // A few calls, such as an invitation and its answer. It stops at the first that fails.
  Status act();

  // The facts that the cluster holds about a run.
  static Result<std::set<std::string>> survey(Backend& backend, const std::string& run);

 private:
  Status meet(const std::string& regular, const std::string& stranger);
  Status block(const std::string& regular, const std::string& stranger);
  Status write_to(const std::string& regular, const std::string& stranger);
  Status log_in(const std::string& regular);
  Status chat(const std::string& channel, const std::string& stranger);

  Status attempt(const std::string& fact, bool holds, const std::function<Status()>& call);
  bool coin() { return random_() % 2 == 0; }

  Backend& backend_;
  Checker& checker_;
  std::string run_;
  unsigned thread_;
  unsigned strangers_ = 0;
  std::mt19937 random_;
};

}  // namespace example
