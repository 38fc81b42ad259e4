#include "delivery/payloads.h"

#include "base/json_text.h"
#include "proto/base64.h"

namespace kindred::delivery {
namespace {

// Null for an update of a data type.
const Draft* draft_of(const Mutation& mutation) {
  const auto* guarded = std::get_if<GuardedPut>(&mutation);
  const Put* put = guarded != nullptr ? &guarded->put : std::get_if<Put>(&mutation);
  return put != nullptr ? &put->drafts.front() : nullptr;
}

// Empty if it is too large.
std::string with_content(Json::Object event, const Content& content) {
  if (content.size() > kLargestPayload) return "";
  event.emplace_back("content_type", bytes_as_json(content.content_type));
  if (!content.content_encoding.empty())
    event.emplace_back("content_encoding", bytes_as_json(content.content_encoding));
  event.emplace_back("value", bytes_as_json(content.value));
  std::string text = Json(std::move(event)).dump();
  return text.size() <= kLargestPayload ? text : "";
}

}  // namespace

Json bytes_as_json(std::string_view bytes) {
  if (check_utf8("it", bytes)) return bytes;
  return Json::Object{{"base64", to_base64(bytes)}};
}

std::string source_for(const BucketId& bucket) {
  return (bucket.type == kDefaultType ? bucket.name : bucket.type + "/" + bucket.name).substr(0, kLongestLabel);
}

Job job_for(const WriteRequest& write, WallTime now) {
  const Draft* draft = draft_of(write.mutation);
  Json::Object event{{"event", draft == nullptr ? "update"
                               : draft->deleted ? "delete"
                                                : "put"},
                     {"type", bytes_as_json(write.key.bucket.type)},
                     {"bucket", bytes_as_json(write.key.bucket.name)},
                     {"key", bytes_as_json(write.key.name)},
                     {"time", now.time_since_epoch().count()}};
  Job job{.source = source_for(write.key.bucket), .content_type = "application/json"};
  if (draft != nullptr && !draft->deleted) {
    event.emplace_back("size", draft->content.value.size());
    job.payload = with_content(event, draft->content);
  }
  if (job.payload.empty()) job.payload = Json(std::move(event)).dump();
  return job;
}

}  // namespace kindred::delivery
