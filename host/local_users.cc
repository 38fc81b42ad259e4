#include "host/local_users.h"

#include <fmt/core.h>
#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <optional>

#include "base/text.h"

namespace kindred {
namespace {

// A group's entry lists all of its members.
constexpr std::size_t kLargestDatabaseEntry = std::size_t{256} * 1024;

struct Account {
  std::string name;
  gid_t group;
};

std::optional<Account> account_of(uid_t user) {
  std::vector<char> strings(kLargestDatabaseEntry);
  passwd entry{};
  passwd* found = nullptr;
  ::getpwuid_r(user, &entry, strings.data(), strings.size(), &found);
  return found != nullptr ? std::optional(Account{entry.pw_name, entry.pw_gid}) : std::nullopt;
}

std::string user_name(uid_t user) {
  const std::optional<Account> account = account_of(user);
  return account ? printable(account->name) : std::to_string(user);
}

std::string group_name(gid_t id) {
  std::vector<char> strings(kLargestDatabaseEntry);
  group entry{};
  group* found = nullptr;
  ::getgrgid_r(id, &entry, strings.data(), strings.size(), &found);
  return found != nullptr ? printable(entry.gr_name) : std::to_string(id);
}

bool is_in_group(uid_t user, gid_t wanted) {
  const std::optional<Account> account = account_of(user);
  if (!account) return false;
  int count = NGROUPS_MAX;
  std::vector<gid_t> groups(count);
  if (::getgrouplist(account->name.c_str(), account->group, groups.data(), &count) < 0) return false;
  groups.resize(count);
  return std::ranges::count(groups, wanted) > 0;
}

// It may wait for a directory server.
Status judge_other_user(uid_t user, LocalTrust trust) {
  if (trust == LocalTrust::own_group && is_in_group(user, ::getegid())) return Ok{};
  const std::string theirs = user_name(user);
  const std::string ours = user_name(::geteuid());
  if (trust == LocalTrust::own_user) {
    return Error{ErrorCode::forbidden,
                 fmt::format("user {} is neither root nor the user that the node runs as ({})", theirs, ours)};
  }
  const std::string group = group_name(::getegid());
  const std::string command = account_of(user) ? fmt::format("usermod -aG {} {}", group, theirs)
                                               : fmt::format("useradd --uid {} -G {} NAME", user, group);
  return Error{ErrorCode::forbidden,
               fmt::format("user {} is not root, the user that the node runs as ({}) or a member of its group ({}); "
                           "`sudo {}` lets that user in",
                           theirs, ours, group, command)};
}

}  // namespace

void LocalUsers::check(int socket, Callback<Ok> done) {
  if (trust_ == LocalTrust::anybody) return done(Ok{});
  const Result<uid_t> user = owners_.other_end_of(socket);
  if (!user) return done(user.error());
  if (*user == 0 || *user == ::geteuid()) return done(Ok{});

  std::vector<Callback<Ok>>& waiting = waiting_[*user];
  waiting.push_back(std::move(done));
  if (waiting.size() > 1) return;
  name_service_.add([this, user = *user] {
    loop_.post([this, user, verdict = judge_other_user(user, trust_)] {
      const auto answered = waiting_.extract(user);
      for (const Callback<Ok>& tell : answered.mapped()) tell(verdict);
    });
  });
}

}  // namespace kindred
