#pragma once

#include <map>
#include <memory>
#include <optional>

#include "api/security/login_limiter.h"
#include "api/security/options.h"
#include "api/security/passwords.h"
#include "api/security/users.h"
#include "node/runtime/log_limiter.h"
#include "node/view/shard_context.h"

namespace kindred {

class ThreadPool;

struct Credentials {
  std::string user;
  std::string password;
};

// Checks passwords for one shard, on whose loop it is used. Each is hashed once, on another thread, and known by its
// fingerprint from then on.
class Authenticator {
 public:
  // `hasher` must be stopped before this is destroyed.
  Authenticator(ShardContext& shard, const SecurityOptions& options, std::optional<User> root, ThreadPool& hasher)
      : shard_(shard), options_(options), root_(std::move(root)), hasher_(hasher) {}

  [[nodiscard]] const SecurityOptions& options() const { return options_; }

  // The cluster's, as of now. What these two return is valid only until the loop's next task.
  const Users& users();

  // Also finds root. Null if there is no such user.
  const User* find(std::string_view name);

  // Gives the hash that the password matched. ErrorCode::forbidden if it is wrong, and overload if `source` has
  // guessed too often or too many passwords are waiting.
  void verify(const std::string& source, const Credentials& credentials, Callback<std::string> done);

  void hash(std::string password, Callback<std::string> done);

  // With no cause the client just left, as health checks do.
  void note_failed_handshake(const std::string& source, const std::string& cause);

  void note_refused_local_user(const std::string& why);

 private:
  struct PasswordCheck {
    std::string hash;
    Fingerprint password;

    auto operator<=>(const PasswordCheck&) const = default;
  };

  void begin(const PasswordCheck& check, const std::string& password);
  void refuse_at(Instant time, Callback<std::string> done);
  void note_failure(const LoginLimiter::Client& client);

  ShardContext& shard_;
  const SecurityOptions& options_;
  std::optional<User> root_;
  ThreadPool& hasher_;

  std::shared_ptr<const SettingsTable> settings_;  // What `users_` was read from.
  Users users_;

  LoginLimiter limiter_;
  std::map<std::string, PasswordCheck, std::less<>> verified_;  // By user.

  // Callbacks hold connections, so they wait here and never travel to the other thread.
  std::map<PasswordCheck, std::vector<std::function<void(bool matched)>>> pending_checks_;
  std::map<std::uint64_t, Callback<std::string>> hashings_;
  std::uint64_t hashings_begun_ = 0;

  LogLimiter failed_logins_;
  LogLimiter failed_handshakes_;
  LogLimiter refused_local_users_;
  std::uint64_t failures_ = 0;
};

}  // namespace kindred
