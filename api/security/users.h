#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "api/access.h"
#include "base/result.h"
#include "node/view/settings.h"

// Who may do what. It is all kept in settings, one for each fact, so changes made on different members add up.
namespace kindred {

// The local administrator, from a node's --root-password-file. No user of the cluster may have this name.
inline constexpr std::string_view kRootUser = "root";
inline constexpr std::size_t kLongestUserName = 64;

struct User {
  std::string name;
  std::string incarnation;  // So that a user who is added again inherits nothing from a namesake.
  std::string password_hash;
  std::set<Right> grants;

  [[nodiscard]] bool may(const Right& needed) const;
};

using Users = std::map<std::string, User, std::less<>>;

[[nodiscard]] Users users_in(const SettingsTable& settings);

// The settings that make each change.
[[nodiscard]] std::vector<SettingChange> adding(const User& user);
[[nodiscard]] std::vector<SettingChange> removing(const User& user);
[[nodiscard]] SettingChange setting_password(const User& user, std::string hash);
[[nodiscard]] SettingChange granting(const User& user, const Right& right);
[[nodiscard]] SettingChange revoking(const User& user, const Right& right);

Status check_user_name(std::string_view name);

[[nodiscard]] std::string_view name_of(Access access);

// Only those that can be granted.
Result<Access> permission_named(std::string_view name);

// Such as: read on bucket "b" of type "default".
[[nodiscard]] std::string describe(const Right& right);

// The narrowest grant that gives a right.
[[nodiscard]] Right grant_for(Right needed);

}  // namespace kindred
