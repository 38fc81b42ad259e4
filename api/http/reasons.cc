#include "api/http/reasons.h"

#include <boost/beast/http/status.hpp>

namespace kindred::http {

std::string_view reason_for(int status) {
  return boost::beast::http::obsolete_reason(boost::beast::http::int_to_status(static_cast<unsigned>(status)));
}

}  // namespace kindred::http
