#pragma once

#include <optional>
#include <string>

#include "node/service/conditions.h"
#include "node/service/request_options.h"
#include "node/service/shown_object.h"

// Reading, writing and deleting one key.
namespace kindred {

class Service;

struct GetRequest {
  ObjectKey key;
  RequestOptions options;
  Conditions conditions;            // They apply only to a key that is found.
  std::optional<std::string> vtag;  // Show this sibling alone; ErrorCode::not_found if there is none.
};

struct GetReply {
  ShownObject object;
  bool unchanged = false;  // It is the version that `must_not_be` names.
  bool partial = false;    // No owner is behind this answer.
};

void get_object(Service& service, GetRequest request, Callback<GetReply> done);

struct PutRequest {
  BucketId bucket;
  std::optional<std::string> key;  // Absent to have one made.
  std::string context;
  Content content;
  RequestOptions options;
  Conditions conditions;
  std::optional<std::chrono::seconds> ttl;  // In place of the bucket's. Zero for never.
  bool return_object = false;
  bool keep_tombstones = false;  // Even with no context, stand beside a delete and do not replace it.
  bool deleted = false;          // A resolver has chosen a tombstone among the siblings, so write one.
  bool replace_all = false;      // Read first and replace all that is found, as a delete with no context does.
};

struct PutReply {
  ObjectKey key;
  ShownObject object;  // Empty unless asked for.
};

void put_object(Service& service, PutRequest request, Callback<PutReply> done);

struct DeleteRequest {
  ObjectKey key;
  std::string context;  // With none, whatever a majority of the owners holds is deleted.
  RequestOptions options;
  std::optional<std::uint32_t> rw;  // For whichever of `r` and `w` the options lack.
  Conditions conditions;
  bool report_missing = false;  // Read first even if there is a context.
};

struct DeleteReply {
  bool was_missing = false;  // Known only if there was a read.
};

void delete_object(Service& service, DeleteRequest request, Callback<DeleteReply> done);

}  // namespace kindred
