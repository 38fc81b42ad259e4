#include <unicode/bytestream.h>
#include <unicode/normalizer2.h>

#include <stdexcept>

#include "chat/jid.h"

namespace kindred::chat {

std::string folded_jid(std::string_view jid) {
  std::string_view bare = bare_jid(jid);
  const std::string_view resource = jid.substr(bare.size());
  if (domain_of(bare).size() > 1 && bare.ends_with('.')) bare.remove_suffix(1);

  std::string folded;
  icu::StringByteSink sink(&folded);
  UErrorCode status = U_ZERO_ERROR;
  if (const icu::Normalizer2* folding = icu::Normalizer2::getNFKCCasefoldInstance(status)) {
    folding->normalizeUTF8(0, {bare.data(), static_cast<std::int32_t>(bare.size())}, sink, nullptr, status);
  }
  if (U_FAILURE(status) != 0) throw std::runtime_error(std::string("ICU cannot fold case: ") + u_errorName(status));
  return folded.append(resource);
}

}  // namespace kindred::chat
