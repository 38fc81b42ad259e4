#include "cli/command.h"

#include <algorithm>

#include "base/text.h"
#include "cli/units.h"

namespace kindred {
namespace {

template <typename T>
Status status_of(const Result<T>& result) {
  return result ? Status(Ok{}) : Status(result.error());
}

}  // namespace

Status Option::check(const std::string& value) const {
  if (!choices.empty() && std::ranges::find(choices, value) == choices.end()) {
    std::string listed;
    for (const std::string& choice : choices) listed += (listed.empty() ? "" : ", ") + choice;
    return Error{ErrorCode::invalid, quote(value) + " is not one of: " + listed};
  }
  switch (kind) {
    case OptionKind::count:
      return status_of(parse_count(value));
    case OptionKind::size:
      return status_of(parse_size(value));
    case OptionKind::duration:
      return status_of(parse_duration(value));
    case OptionKind::address:
      return status_of(Address::parse(value));
    case OptionKind::text:
    case OptionKind::flag:
      break;
  }
  return Ok{};
}

std::optional<std::string> Arguments::find(const std::string& name) const {
  if (given(name) || fallbacks_.contains(name)) return text(name);
  return std::nullopt;
}

const std::string& Arguments::text(const std::string& name) const {
  return given(name) ? given_.at(name) : fallbacks_.at(name);
}

std::uint64_t Arguments::count(const std::string& name) const { return *parse_count(text(name)); }
std::uint64_t Arguments::size(const std::string& name) const { return *parse_size(text(name)); }
Duration Arguments::duration(const std::string& name) const { return *parse_duration(text(name)); }
Address Arguments::address(const std::string& name) const { return *Address::parse(text(name)); }

}  // namespace kindred
