#include "api/http/escaping.h"

#include <boost/url/encode.hpp>
#include <boost/url/grammar/lut_chars.hpp>
#include <boost/url/pct_string_view.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

#include "base/text.h"

namespace kindred::http {
namespace {

namespace urls = boost::urls;

constexpr urls::grammar::lut_chars kTokenCharacters = urls::unreserved_chars + "!#$%&'*+^`|";

// Unlike a URL, a header is never unescaped, so a percent sign stays as it is.
std::string escape_unless(std::string_view bytes, auto may_stand) {
  std::string text;
  text.reserve(bytes.size());
  for (const char c : bytes) {
    if (may_stand(c)) {
      text += c;
    } else {
      text += escape({&c, 1});
    }
  }
  return text;
}

}  // namespace

std::string escape(std::string_view bytes) { return urls::encode(bytes, urls::unreserved_chars); }

Result<std::string> unescape(std::string_view text) {
  const auto escaped = urls::make_pct_string_view(text);
  if (!escaped) return Error{ErrorCode::invalid, quote(text) + " has a % that starts no escape; write it as %25"};
  urls::encoding_opts options;
  options.space_as_plus = true;
  return escaped->decode(options);
}

std::string escape_header_name(std::string_view bytes) { return escape_unless(bytes, kTokenCharacters); }

std::string escape_header_value(std::string_view bytes) {
  return escape_unless(bytes, [](unsigned char byte) { return (byte >= 0x20 || byte == '\t') && byte != 0x7f; });
}

}  // namespace kindred::http
