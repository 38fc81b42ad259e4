#include "node/service/validation.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/ascii.h"
#include "base/text.h"

namespace kindred {
namespace {

constexpr std::size_t kMostEntries = 100'000;

Status check_length(std::string_view what, std::string_view bytes, const Limits& limits) {
  if (bytes.size() <= limits.max_key_bytes) return Ok{};
  return Error{ErrorCode::too_large, fmt::format("{} is {} bytes long, over the limit of {}: {}", what, bytes.size(),
                                                 limits.max_key_bytes, quote(bytes))};
}

Status check_link(const Link& link, const Limits& limits) {
  if (Status bucket = check_name("A link's bucket", link.bucket, limits); !bucket) return bucket;
  if (Status key = check_name("A link's key", link.key, limits); !key) return key;
  return check_length("A link's tag", link.tag, limits);
}

Status prepare_entry(IndexEntry& entry, const Limits& limits) {
  if (Status length = check_length("An index name", entry.name, limits); !length) return length;
  Result<std::string> name = stored_index_name(entry.name);
  if (!name) return name.error();
  Result<std::string> term = stored_term(*name, std::move(entry.term), limits);
  if (!term) return term.error();
  entry = {*std::move(name), *std::move(term)};
  return Ok{};
}

}  // namespace

Status check_name(std::string_view what, std::string_view name, const Limits& limits) {
  if (name.empty()) return Error{ErrorCode::invalid, fmt::format("{} cannot be zero-length", what)};
  return check_length(what, name, limits);
}

Status prepare_content(Content& content, const Limits& limits) {
  if (content.size() > limits.max_object_bytes) {
    return Error{ErrorCode::too_large, fmt::format("the value and its metadata are {} bytes, over the limit of {}",
                                                   content.size(), limits.max_object_bytes)};
  }
  if (content.links.size() + content.metadata.size() + content.indexes.size() > kMostEntries) {
    return Error{ErrorCode::too_large,
                 fmt::format("a value may have at most {} links, metadata and index entries", kMostEntries)};
  }
  for (const Link& link : content.links) {
    if (Status checked = check_link(link, limits); !checked) return checked;
  }
  for (IndexEntry& entry : content.indexes) {
    if (Status prepared = prepare_entry(entry, limits); !prepared) return prepared;
  }
  std::sort(content.indexes.begin(), content.indexes.end());
  content.indexes.erase(std::unique(content.indexes.begin(), content.indexes.end()), content.indexes.end());
  return Ok{};
}

Result<std::string> stored_index_name(std::string_view name) {
  std::string stored = lower_case(name);
  if (stored.ends_with("_bin") || is_integer_index(stored)) return stored;
  return Error{ErrorCode::invalid, fmt::format("the index name {} must end in _bin or _int", quote(name))};
}

Result<std::string> stored_term(std::string_view stored_name, std::string term, const Limits& limits) {
  if (Status length = check_length("An index term", term, limits); !length) return length.error();
  if (!is_integer_index(stored_name)) return term;
  const bool negative = term.starts_with('-');
  std::string_view digits = std::string_view(term).substr(negative || term.starts_with('+') ? 1 : 0);
  if (digits.empty() || digits.find_first_not_of("0123456789") != std::string_view::npos) {
    return Error{ErrorCode::invalid,
                 fmt::format("the term {} of index {} is not a whole number", quote(term), quote(stored_name))};
  }
  digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size() - 1));
  return (negative && digits != "0" ? "-" : "") + std::string(digits);
}

}  // namespace kindred
