#include "api/security/gate.h"

#include "base/text.h"
#include "base/thread_pool.h"
#include "node/view/view.h"

namespace kindred {
namespace {

constexpr std::size_t kMostWaitingPasswords = 128;

// Far longer than a hash takes, so that a name which needs none cannot be told from a user's.
constexpr Duration kRefusalDelay = std::chrono::milliseconds(250);

Error too_many_waiting() { return {ErrorCode::overload, "overload: too many passwords are being checked; try again"}; }

}  // namespace

const Users& Gate::users() {
  if (settings_ != shard_.view->settings) {
    settings_ = shard_.view->settings;
    users_ = users_in(*settings_);
  }
  return users_;
}

const User* Gate::find(std::string_view name) {
  if (name == kRootUser) return root_ ? &*root_ : nullptr;
  const auto found = users().find(name);
  return found != users_.end() ? &found->second : nullptr;
}

void Gate::verify(const std::string& source, const Credentials& credentials, Callback<std::string> done) {
  const Instant now = shard_.loop.now();
  const LoginLimiter::Guesser guesser{source, credentials.user.substr(0, kLongestUserName + 1)};
  // Even a password that is known to be right, or being let in would tell a guesser so at full speed.
  if (!limiter_.allows(guesser, now)) {
    return done(Error{ErrorCode::overload, "Authentication failed too often; wait a few seconds"});
  }
  const User* user = find(credentials.user);
  if (user == nullptr && !shard_.view->ready()) {
    return done(Error{ErrorCode::unavailable, "this node is no member of a cluster yet, and knows no user but root"});
  }
  if (user == nullptr || credentials.password.size() > kLongestPassword) {
    limiter_.count(guesser, user != nullptr, now);
    note_failure(guesser);
    return refuse_at(now + kRefusalDelay, std::move(done));
  }

  const Trial trial{user->password_hash, fingerprint_of(credentials.password)};
  if (const auto proven = proven_.find(user->name); proven != proven_.end() && proven->second == trial) {
    return done(trial.hash);
  }
  if (!trials_.contains(trial)) {
    limiter_.count(guesser, true, now);
    if (trials_.size() >= kMostWaitingPasswords) return done(too_many_waiting());
    begin(trial, credentials.password);
  }
  trials_[trial].emplace_back([this, guesser, trial, now, done = std::move(done)](bool matched) {
    if (!matched) {
      note_failure(guesser);
      return refuse_at(now + kRefusalDelay, done);
    }
    limiter_.forgive(guesser);
    proven_[guesser.user] = trial;
    done(trial.hash);
  });
}

void Gate::begin(const Trial& trial, const std::string& password) {
  hasher_.add([this, trial, password] {
    shard_.loop.post([this, trial, matched = password_matches(trial.hash, password)] {
      const auto waiting = trials_.extract(trial);
      for (const auto& tell : waiting.mapped()) tell(matched);
    });
  });
}

void Gate::refuse_at(Instant time, Callback<std::string> done) {
  shard_.loop.after(time - shard_.loop.now(), [done = std::move(done)] {
    done(Error{ErrorCode::forbidden, "Authentication failed"});
  });
}

// A name that nobody has may be a password typed in the wrong place, so it is not logged.
void Gate::note_failure(const LoginLimiter::Guesser& guesser) {
  ++failures_;
  const std::string name = find(guesser.user) != nullptr ? quote(guesser.user) : "an unknown user";
  if (!failed_logins_.is_due(guesser.source + name, shard_.loop.now())) return;
  shard_.log.warning("a login from {} as {} failed; this shard has refused {} in all", guesser.source, name, failures_);
}

void Gate::note_failed_handshake(const std::string& source, const std::string& cause) {
  if (cause.empty() || !failed_handshakes_.is_due(source, shard_.loop.now())) return;
  shard_.log.warning("a TLS handshake from {} failed: {}", source, cause);
}

void Gate::note_stranger(const std::string& why) {
  if (!strangers_.is_due(why, shard_.loop.now())) return;
  shard_.log.warning("refused a client, since this node has no logins and {}", why);
}

void Gate::hash(std::string password, Callback<std::string> done) {
  if (hashings_.size() >= kMostWaitingPasswords) return done(too_many_waiting());
  hashings_[++hashings_begun_] = std::move(done);
  hasher_.add([this, number = hashings_begun_, password = std::move(password)] {
    shard_.loop.post([this, number, hash = hash_password(password)] { hashings_.extract(number).mapped()(hash); });
  });
}

}  // namespace kindred
