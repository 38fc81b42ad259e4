#include <fmt/core.h>
#include <sodium/crypto_hash_sha256.h>

#include "api/monitor/dashboard/files.h"
#include "api/monitor/routes.h"
#include "proto/base64.h"

namespace kindred::http {
namespace {

std::string hash_source(std::string_view text) {
  std::string hash(crypto_hash_sha256_BYTES, '\0');
  crypto_hash_sha256(reinterpret_cast<unsigned char*>(hash.data()), reinterpret_cast<const unsigned char*>(text.data()),
                     text.size());
  return "'sha256-" + to_base64(hash) + "'";
}

// Stored values share the page's origin, so the policy allows its own style and script by their hashes, and not 'self'.
Response dashboard_page() {
  std::string page(kDashboardPage);
  page.insert(page.find("</style>"), kDashboardStyle);
  page.insert(page.rfind("</script>"), kDashboardScript);
  Response response = typed_response("text/html; charset=utf-8", std::move(page));
  response.headers.push_back(
      {"Content-Security-Policy",
       fmt::format("default-src 'none'; script-src {}; style-src {}; connect-src 'self'; img-src data:; "
                   "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
                   hash_source(kDashboardScript), hash_source(kDashboardStyle))});
  response.headers.push_back({"Cross-Origin-Opener-Policy", "same-origin"});
  response.headers.push_back({"Cache-Control", "no-cache"});
  return response;
}

}  // namespace

void add_dashboard_route(Router& routes) {
  routes.add("GET", "/dashboard", Access::user,
             [page = dashboard_page()](const ExchangePtr& exchange) { exchange->respond(page); });
}

}  // namespace kindred::http
