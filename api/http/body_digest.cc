#include "api/http/body_digest.h"

#include <openssl/evp.h>
#include <openssl/md5.h>

#include "proto/base64.h"

namespace kindred::http {

Status check_body_digest(const Request& request) {
  const std::optional<std::string> claimed = request.header("Content-MD5");
  if (!claimed) return Ok{};
  std::string digest(MD5_DIGEST_LENGTH, '\0');
  auto* const out = reinterpret_cast<unsigned char*>(digest.data());
  if (EVP_Digest(request.body.data(), request.body.size(), out, nullptr, EVP_md5(), nullptr) != 1) {
    return Error{ErrorCode::unsupported, "this node's OpenSSL has no MD5; leave Content-MD5 out"};
  }
  if (from_base64(*claimed) == digest) return Ok{};
  return Error{ErrorCode::invalid, "the body does not match its Content-MD5; send it again"};
}

}  // namespace kindred::http
