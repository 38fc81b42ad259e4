#include "api/security/authenticator.h"

#include "base/text.h"
#include "base/thread_pool.h"
#include "node/view/view.h"

namespace kindred {
namespace {

constexpr std::size_t kMostWaitingPasswords = 128;

// Every refusal takes this long, far longer than hashing, so that timing does not show which user names exist.
constexpr Duration kRefusalDelay = std::chrono::milliseconds(250);

Error too_many_waiting() { return {ErrorCode::overload, "overload: too many passwords are being checked; try again"}; }

}  // namespace

const Users& Authenticator::users() {
  if (settings_ != shard_.view->settings) {
    settings_ = shard_.view->settings;
    users_ = users_in(*settings_);
  }
  return users_;
}

const User* Authenticator::find(std::string_view name) {
  if (name == kRootUser) return root_ ? &*root_ : nullptr;
  const auto found = users().find(name);
  return found != users_.end() ? &found->second : nullptr;
}

void Authenticator::verify(const std::string& source, const Credentials& credentials, Callback<std::string> done) {
  const Instant now = shard_.loop.now();
  const LoginLimiter::Client client{source, credentials.user.substr(0, kLongestUserName + 1)};
  // This comes before the cache of verified passwords, against which an attacker could otherwise guess at full speed.
  if (!limiter_.allows(client, now)) {
    return done(Error{ErrorCode::overload, "Authentication failed too often; wait a few seconds"});
  }
  const User* user = find(credentials.user);
  if (user == nullptr && !shard_.view->ready()) {
    return done(Error{ErrorCode::unavailable, "this node is no member of a cluster yet, and knows no user but root"});
  }
  if (user == nullptr || credentials.password.size() > kLongestPassword) {
    limiter_.count(client, user != nullptr, now);
    note_failure(client);
    return refuse_at(now + kRefusalDelay, std::move(done));
  }

  const PasswordCheck check{user->password_hash, fingerprint_of(credentials.password)};
  if (const auto verified = verified_.find(user->name); verified != verified_.end() && verified->second == check) {
    return done(check.hash);
  }
  if (!pending_checks_.contains(check)) {
    limiter_.count(client, true, now);
    if (pending_checks_.size() >= kMostWaitingPasswords) return done(too_many_waiting());
    begin(check, credentials.password);
  }
  pending_checks_[check].emplace_back([this, client, check, now, done = std::move(done)](bool matched) {
    if (!matched) {
      note_failure(client);
      return refuse_at(now + kRefusalDelay, done);
    }
    limiter_.forgive(client);
    verified_[client.user] = check;
    done(check.hash);
  });
}

void Authenticator::begin(const PasswordCheck& check, const std::string& password) {
  hasher_.add([this, check, password] {
    shard_.loop.post([this, check, matched = password_matches(check.hash, password)] {
      const auto waiting = pending_checks_.extract(check);
      for (const auto& tell : waiting.mapped()) tell(matched);
    });
  });
}

void Authenticator::refuse_at(Instant time, Callback<std::string> done) {
  shard_.loop.after(time - shard_.loop.now(), [done = std::move(done)] {
    done(Error{ErrorCode::forbidden, "Authentication failed"});
  });
}

// A name that nobody has may be a password typed in the wrong place, so it is not logged.
void Authenticator::note_failure(const LoginLimiter::Client& client) {
  ++failures_;
  const std::string name = find(client.user) != nullptr ? quote(client.user) : "an unknown user";
  if (!failed_logins_.is_due(client.source + name, shard_.loop.now())) return;
  shard_.log.warning("a login from {} as {} failed; this shard has refused {} in all", client.source, name, failures_);
}

void Authenticator::note_failed_handshake(const std::string& source, const std::string& cause) {
  if (cause.empty() || !failed_handshakes_.is_due(source, shard_.loop.now())) return;
  shard_.log.warning("a TLS handshake from {} failed: {}", source, cause);
}

void Authenticator::note_refused_local_user(const std::string& why) {
  if (!refused_local_users_.is_due(why, shard_.loop.now())) return;
  shard_.log.warning("refused a client, since this node has no logins and {}", why);
}

void Authenticator::hash(std::string password, Callback<std::string> done) {
  if (hashings_.size() >= kMostWaitingPasswords) return done(too_many_waiting());
  hashings_[++hashings_begun_] = std::move(done);
  hasher_.add([this, number = hashings_begun_, password = std::move(password)] {
    shard_.loop.post([this, number, hash = hash_password(password)] { hashings_.extract(number).mapped()(hash); });
  });
}

}  // namespace kindred
