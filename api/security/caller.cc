#include "api/security/caller.h"

#include "base/text.h"

namespace kindred {

void Caller::log_in(const Credentials& credentials, Callback<Ok> done) {
  log_out();
  authenticator_.verify(source_, credentials,
                        [this, user = credentials.user, password = fingerprint_of(credentials.password),
                         done = std::move(done)](Result<std::string> hash) {
                          if (!hash) return done(hash.error());
                          user_ = user;
                          password_hash_ = *std::move(hash);
                          password_ = password;
                          done(Ok{});
                        });
}

bool Caller::is_logged_in_with(const Credentials& credentials) const {
  return credentials.user == user_ && user() != nullptr && fingerprint_of(credentials.password) == password_;
}

const User* Caller::user() const {
  const User* user = user_.empty() ? nullptr : authenticator_.find(user_);
  return user != nullptr && user->password_hash == password_hash_ ? user : nullptr;
}

Error Caller::refuse_local_user() const {
  const std::string& why = local_user_.error().message;
  authenticator_.note_refused_local_user(why);
  return {ErrorCode::forbidden,
          fmt::format("Permission denied: this node has no logins, and {}. To serve other users, start the node with "
                      "--tls-cert and --tls-key for logins, or with --insecure",
                      why)};
}

Status Caller::check(Access access, const std::function<Result<Rights>()>& needed) const {
  if (access == Access::open) return Ok{};
  if (is_untrusted_local_user()) return refuse_local_user();
  if (!must_log_in()) return Ok{};
  const User* caller = user();
  if (caller == nullptr) return not_logged_in();
  if (caller->may({Access::administer})) return Ok{};
  const Result<Rights> rights = needed();
  if (!rights) return rights.error();
  for (const Right& right : *rights) {
    if (caller->may(right)) continue;
    return Error{ErrorCode::forbidden, fmt::format("Permission denied: user {} does not have {}", quote(caller->name),
                                                   describe(grant_for(right)))};
  }
  return Ok{};
}

}  // namespace kindred
