#include <fmt/core.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/login.h"
#include "cli/node_api.h"
#include "cli/output.h"
#include "cli/table.h"

namespace kindred {
namespace {

std::string user_path(const Arguments& arguments) { return "/admin/users/" + url_escape(arguments.text("NAME")); }

void print_users(const Json::Array& users) {
  TextTable table({"USER", "MAY", "TYPE", "BUCKET"});
  for (const Json& user : users) {
    const auto place = [](const Json& name) { return name ? printable(name.text()) : "(all)"; };
    if (user["grants"].items().empty()) table.add({user["name"].text(), "only log in", "", ""});
    for (const Json& grant : user["grants"].items()) {
      table.add({user["name"].text(), grant["permission"].text(), place(grant["type"]), place(grant["bucket"])});
    }
  }
  table.print();
}

void print_user(const Json& user) { print_users({user}); }

Json grants_named(const Arguments& arguments, const std::string& permissions) {
  Json::Array grants;
  for (const std::string& permission : split_list(permissions)) {
    Json::Object grant{{"permission", permission}};
    if (const auto type = arguments.find("--type")) grant.emplace_back("type", *type);
    if (const auto bucket = arguments.find("--bucket")) grant.emplace_back("bucket", *bucket);
    grants.emplace_back(std::move(grant));
  }
  return grants;
}

Result<std::string> new_password(const Arguments& arguments) {
  if (::isatty(STDIN_FILENO) == 0) return read_password_file("-");
  std::string password = ask_for_password(fmt::format("New password of {}: ", arguments.text("NAME")));
  if (ask_for_password("The same again: ") != password) return Error{ErrorCode::invalid, "the two passwords differ"};
  return password;
}

Outcome send_user_change(const Arguments& arguments, const char* method, const char* below, const Json& body) {
  const std::string text = body.dump();
  if (const Result<Json> sent = Json::parse(text); !sent || *sent != body) {
    return Error{ErrorCode::invalid, "passwords, and the names in grants, must be UTF-8"};
  }
  return print_answer(arguments,
                      NodeApi(arguments).json({.method = method, .target = user_path(arguments) + below, .body = text}),
                      print_user);
}

Outcome create_user(const Arguments& arguments) {
  if (!arguments.given("--grant") && (arguments.given("--type") || arguments.given("--bucket"))) {
    return WrongUsage{"--type and --bucket say where --grant applies"};
  }
  const Result<std::string> password = new_password(arguments);
  if (!password) return password.error();
  const Json grants = grants_named(arguments, arguments.find("--grant").value_or(""));
  Outcome added = send_user_change(arguments, "POST", "", Json::Object{{"password", *password}, {"grants", grants}});
  if (added.exit_status == 0 && !arguments.login.is_on()) {
    fmt::print(stderr, "This node asks nobody to log in until it is started with --tls-cert and --tls-key.\n");
  }
  return added;
}

Outcome change_password(const Arguments& arguments) {
  const Result<std::string> password = new_password(arguments);
  if (!password) return password.error();
  return send_user_change(arguments, "PUT", "/password", Json::Object{{"password", *password}});
}

Outcome change_grants(const Arguments& arguments, const char* below) {
  const Json grants = grants_named(arguments, arguments.text("PERMISSIONS"));
  if (grants.items().empty()) return WrongUsage{"PERMISSIONS names none"};
  return send_user_change(arguments, "POST", below, Json::Object{{"grants", grants}});
}

Outcome delete_user(const Arguments& arguments) {
  const Result<Json> removed = NodeApi(arguments).json({.method = "DELETE", .target = user_path(arguments)});
  if (!removed) return removed.error();
  return print_answer(arguments, Json(Json::Object{{"removed", true}}),
                      [&](const Json& /*answer*/) { fmt::print("Removed user {}.\n", arguments.text("NAME")); });
}

Outcome show_users(const Arguments& arguments) {
  return print_answer(arguments, NodeApi(arguments).json({.target = "/admin/users"}), [](const Json& list) {
    list["users"].items().empty() ? fmt::print("The cluster has no users.\n") : print_users(list["users"].items());
  });
}

Outcome show_one_user(const Arguments& arguments) {
  return print_answer(arguments, NodeApi(arguments).json({.target = user_path(arguments)}), print_user);
}

Outcome who_am_i(const Arguments& arguments) {
  return print_answer(arguments, NodeApi(arguments).json({.target = "/admin/session"}), [](const Json& session) {
    session["user"] ? print_user(session["user"]) : fmt::print("This node asks nobody to log in.\n");
  });
}

}  // namespace

void add_user(Commands& commands) {
  const Option name{"NAME", "The user"};
  const std::string kinds = "read, write, list, monitor, backup or administer, joined by commas";
  const Option permissions{"PERMISSIONS", "Any of " + kinds};
  const Option type{"--type", "Only in this bucket type (default: the whole cluster)"};
  const Option bucket{"--bucket", "Only in this bucket, of --type or else of the type `default`"};
  const std::string creation = "kindred user add chat --grant read,write --bucket rosters < chat.password";
  commands.insert(
      commands.end(),
      {{"user", "Manage who may log in, and what they may do", creation},
       {"user add",
        "Add a user, whose password is read from stdin",
        creation,
        {name, {"--grant", "Any of " + kinds}, type, bucket},
        create_user},
       {"user password",
        "Give a user the password on stdin, and end their logins",
        "kindred user password chat < chat.password",
        {name},
        change_password},
       {"user grant",
        "Allow a user more",
        "kindred user grant chat read,write,list --type history",
        {name, permissions, type, bucket},
        [](const Arguments& arguments) { return change_grants(arguments, "/grant"); }},
       {"user revoke",
        "Take back a grant, named as it was given",
        "kindred user revoke chat list --type history",
        {name, permissions, type, bucket},
        [](const Arguments& arguments) { return change_grants(arguments, "/revoke"); }},
       {"user remove", "Remove a user, and end their logins", "kindred user remove chat", {name}, delete_user},
       {"user list", "List the users and their grants", "kindred user list", {}, show_users},
       {"user show", "Show a user's grants", "kindred user show chat", {name}, show_one_user},
       {"user whoami", "Try a login, and show its grants", "kindred user whoami --user chat", {}, who_am_i}});
}

}  // namespace kindred
