#include "cli/delivery/definition.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "base/ascii.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/small_file.h"
#include "delivery/destination.h"

namespace kindred {
namespace {

std::string flag_for(std::string_view field) {
  std::string flag = "--" + std::string(field);
  std::ranges::replace(flag, '_', '-');
  return flag;
}

bool is_size(std::string_view field) { return field.ends_with("_bytes"); }

constexpr std::size_t kLongestSecretLine = 4096;

Result<Json> headers_in(const Arguments& arguments) {
  std::string lines = arguments.find("--header").value_or("");
  if (arguments.given("--headers-file")) {
    const Result<std::string> more = read_small_file(arguments.text("--headers-file"), "headers");
    if (!more) return more.error();
    lines += '\n' + *more;
  }
  Json::Object headers;
  for (const std::string_view line : split(lines, "\n")) {
    if (trimmed(line).empty()) continue;
    const std::size_t colon = line.find(':');
    if (colon == std::string_view::npos) return Error{ErrorCode::invalid, "write each header as 'Name: value'"};
    headers.emplace_back(trimmed(line.substr(0, colon)), trimmed(line.substr(colon + 1)));
  }
  const std::string removed = arguments.find("--remove-header").value_or("");
  for (const std::string_view name : split(removed, "\n")) {
    if (!trimmed(name).empty()) headers.emplace_back(trimmed(name), Json());
  }
  return Json(std::move(headers));
}

}  // namespace

Result<Json> definition_in(const Arguments& arguments) {
  const Result<Json> headers = headers_in(arguments);
  if (!headers) return headers.error();
  Json::Object definition{{"headers", *headers}};
  if (arguments.given("URL")) definition.emplace_back("url", arguments.text("URL"));
  for (const auto& [flag, removal, member] :
       {std::tuple("--secret-file", "--no-secret", "secret"), std::tuple("--receiver-ca", "--no-receiver-ca", "ca")}) {
    if (arguments.given(flag) && arguments.given(removal)) {
      return Error{ErrorCode::invalid, fmt::format("{} contradicts {}; give only one of them", flag, removal)};
    }
    if (arguments.given(removal)) definition.emplace_back(member, Json());
    if (!arguments.given(flag)) continue;
    const Result<std::string> text = member == std::string_view("secret")
                                         ? read_one_line(arguments.text(flag), "a secret", kLongestSecretLine)
                                         : read_small_file(arguments.text(flag), "certificates");
    if (!text) return text.error();
    definition.emplace_back(member, *text);
  }
  for (const auto& field : delivery::count_fields()) {
    const std::string flag = flag_for(field.name);
    if (!arguments.given(flag)) continue;
    definition.emplace_back(field.name, is_size(field.name) ? arguments.size(flag) : arguments.count(flag));
  }
  for (const auto& field : delivery::duration_fields()) {
    const std::string flag = flag_for(field.name);
    if (!arguments.given(flag)) continue;
    definition.emplace_back(std::string(field.name) + "_seconds",
                            std::chrono::duration<double>(arguments.duration(flag)).count());
  }
  return Json(std::move(definition));
}

std::vector<Option> definition_options() {
  std::vector<Option> options{
      {"NAME", "A name for it. Adding it again changes only what is given, and keeps its jobs"},
      {"URL", "Where each job is posted, by http or https. Only a new destination needs it", OptionKind::text, ""},
      {"--header", "'Name: value' to send with each request; may be repeated", OptionKind::lines},
      {"--headers-file", "The same from a file, one on each line"},
      {"--remove-header", "The name of a header to send no longer; may be repeated", OptionKind::lines},
      {"--secret-file", "Sign each request with the secret in this file"},
      {"--no-secret", "Stop signing requests", OptionKind::flag},
      {"--receiver-ca", "A PEM file of the authorities to trust for this URL, in place of the system's"},
      {"--no-receiver-ca", "Go back to trusting the system's authorities", OptionKind::flag}};
  const delivery::Policy usual;
  for (const auto& field : delivery::count_fields()) {
    const std::uint64_t value = usual.*field.member;
    options.push_back({.name = flag_for(field.name),
                       .help = std::string(field.help),
                       .kind = is_size(field.name) ? OptionKind::size : OptionKind::count,
                       .fallback = is_size(field.name) ? format_size(value) : std::to_string(value),
                       .least = std::to_string(field.least),
                       .most = std::to_string(field.most)});
  }
  for (const auto& field : delivery::duration_fields()) {
    options.push_back(bounded_option(flag_for(field.name), std::string(field.help), OptionKind::duration,
                                     format_duration(usual.*field.member), format_duration(field.least),
                                     format_duration(field.most)));
  }
  return options;
}

}  // namespace kindred
