#include "api/http/content_headers.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include "api/http/escaping.h"
#include "base/ascii.h"
#include "base/text.h"
#include "crdt/vtag.h"
#include "proto/base64.h"

namespace kindred::http {
namespace {

constexpr std::string_view kMetadataPrefix = "X-Riak-Meta-";
constexpr std::string_view kIndexPrefix = "x-riak-index-";
constexpr std::size_t kLongestLine = 8000;

// Each term gets a copy of its header's name, so a short request could otherwise fill memory.
constexpr std::size_t kMostIndexBytes = std::size_t{8} << 20;

// Riak's spelling, which protobuf readers see: a capital after each hyphen, and nowhere else.
std::string capitalised(std::string_view name) {
  std::string text = lower_case(name);
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (i == 0 || text[i - 1] == '-') text[i] = static_cast<char>(std::toupper(static_cast<unsigned char>(text[i])));
  }
  return text;
}

// Links of other kinds, such as the rel="up" that replies have, are passed over.
Status read_links(std::string_view header, std::vector<Link>& links) {
  static const RE2 kLink(R"re([\s,]*<([^>]*)>\s*;\s*(\w+)\s*=\s*"([^"]*)"[\s,]*)re", RE2::Latin1);
  static const RE2 kTarget("/(?:buckets/([^/]+)/keys|riak/([^/]+))/([^/]+)", RE2::Latin1);
  const auto malformed = [header] {
    return Error{ErrorCode::invalid, "the Link header " + quote(header) +
                                         R"( must be a list of </buckets/BUCKET/keys/KEY>; riaktag="TAG")"};
  };
  for (re2::StringPiece rest(header.data(), header.size()); !rest.empty();) {
    std::string path, attribute, tag, bucket, old_form_bucket, key;  // NOLINT(readability-isolate-declaration)
    if (!RE2::Consume(&rest, kLink, &path, &attribute, &tag)) return malformed();
    if (attribute == "rel") continue;
    if (attribute != "riaktag" || !RE2::FullMatch(path, kTarget, &bucket, &old_form_bucket, &key)) return malformed();
    const Result<std::string> names[] = {unescape(bucket + old_form_bucket), unescape(key), unescape(tag)};
    if (!names[0] || !names[1] || !names[2]) return malformed();
    links.push_back({*names[0], *names[1], *names[2]});
  }
  return Ok{};
}

std::string bucket_path(bool old_form, const BucketId& bucket, bool with_type) {
  if (old_form) return "/riak/" + escape(bucket.name);
  return (with_type ? "/types/" + escape(bucket.type) : "") + "/buckets/" + escape(bucket.name);
}

std::string key_path(bool old_form, const ObjectKey& key, bool with_type) {
  return bucket_path(old_form, key.bucket, with_type) + (old_form ? "/" : "/keys/") + escape(key.name);
}

// Appends the item to the last header if that has the same name, or else starts a new one. Length is capped because
// clients refuse very long lines.
void add_to_list(Headers& headers, std::string name, const std::string& item) {
  if (headers.back().name == name && headers.back().value.size() + item.size() < kLongestLine) {
    headers.back().value.append(", ").append(item);
  } else {
    headers.push_back({std::move(name), item});
  }
}

}  // namespace

Result<Content> take_content(Request& request) {
  const std::string content_type = request.header("Content-Type").value_or("");
  const std::vector<std::string_view> pieces = split(content_type, ";");
  Content content{.value = std::move(request.body),
                  .content_type = std::string(trimmed(pieces.front())),
                  .content_encoding = request.header("Content-Encoding").value_or("")};
  if (content.content_type.empty()) return Error{ErrorCode::invalid, "a write needs a Content-Type header"};
  for (const std::string_view piece : pieces) {
    if (starts_in_any_case(trimmed(piece), "charset=")) content.charset = trimmed(piece.substr(piece.find('=') + 1));
  }
  std::size_t index_bytes = 0;
  for (const auto& [name, value] : request.headers) {
    if (starts_in_any_case(name, kMetadataPrefix)) content.metadata.push_back({capitalised(name), value});
    if (!starts_in_any_case(name, kIndexPrefix)) continue;
    for (const std::string_view term : split(value, ", ")) {
      index_bytes += name.size() + term.size();
      if (index_bytes > kMostIndexBytes) return Error{ErrorCode::too_large, "the index headers have too many terms"};
      content.indexes.push_back({name.substr(kIndexPrefix.size()), std::string(term)});
    }
  }
  if (Status links = read_links(request.header("Link").value_or(""), content.links); !links) return links.error();
  return content;
}

Result<std::string> context_in(const Request& request) {
  std::optional<std::string> bytes = from_base64(request.header(kContextHeader).value_or(""));
  if (!bytes) return Error{ErrorCode::invalid, "X-Riak-Vclock is not base64; read the key again to get a good one"};
  return *std::move(bytes);
}

std::string media_type_of(const Content& content) {
  const std::string_view type = trimmed(split(content.content_type, ";").front());
  return type.empty() ? "application/octet-stream" : lower_case(type);
}

std::string path_of(const Request& request, const ObjectKey& key) {
  return key_path(request.is_old_form(), key, request.capture("type") == key.bucket.type);
}

Headers headers_of(const Request& request, const BucketId& bucket, const Sibling& sibling, SiblingForm form) {
  const Content& content = sibling.content;
  const bool old_form = request.is_old_form();
  Headers headers{{"Content-Type", (content.content_type.empty() ? media_type_of(content) : content.content_type) +
                                       (content.charset.empty() ? "" : "; charset=" + content.charset)}};
  if (!content.content_encoding.empty()) headers.push_back({"Content-Encoding", content.content_encoding});
  add_to_list(headers, "Link", fmt::format(R"(<{}>; rel="up")", bucket_path(old_form, bucket, false)));
  for (const Link& link : content.links) {
    const std::string path = key_path(old_form, {{.name = link.bucket}, link.key}, false);
    add_to_list(headers, "Link", fmt::format(R"(<{}>; riaktag="{}")", path, escape(link.tag)));
  }
  const std::string vtag = vtag_of(sibling.dot);
  headers.push_back(form == SiblingForm::alone ? Header{"ETag", '"' + vtag + '"'} : Header{"Etag", vtag});
  headers.push_back({"Last-Modified", format_date(sibling.written)});
  for (const auto& [name, value] : content.metadata) {
    headers.push_back({starts_in_any_case(name, kMetadataPrefix) ? name : std::string(kMetadataPrefix) + name, value});
  }
  for (const auto& [name, term] : content.indexes) add_to_list(headers, std::string(kIndexPrefix) + name, term);
  if (sibling.is_deleted()) headers.push_back({"X-Riak-Deleted", "true"});
  return headers;
}

std::string located_parts(const Multipart& multipart, const Request& request, const ObjectKey& key,
                          const ShownObject& object) {
  std::string parts;
  for (const Sibling& sibling : object.siblings) {
    Headers headers = headers_of(request, key.bucket, sibling, SiblingForm::in_multipart);
    headers.insert(headers.begin(),
                   {{std::string(kContextHeader), to_base64(object.context)}, {"Location", path_of(request, key)}});
    parts += multipart.part(headers, sibling.content.value);
  }
  return parts;
}

}  // namespace kindred::http
