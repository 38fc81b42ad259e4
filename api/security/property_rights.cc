#include "api/security/property_rights.h"

#include "node/view/stored_properties.h"

namespace kindred {

Right right_to_submit_to(const std::string& destination) {
  return {Access::write, std::string(kDestinationsType), destination, true};
}

Rights rights_for_properties(Right own, const Json& wanted) {
  Rights rights{std::move(own)};
  if (wanted.if_object() == nullptr) return rights;
  for (const auto& [name, value] : *wanted.if_object()) {  // A name may be given twice.
    if (name == kDestinationProperty && !value.text().empty()) rights.push_back(right_to_submit_to(value.text()));
  }
  return rights;
}

}  // namespace kindred
