#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "client/detail/dialer.h"
#include "crdt/datatypes/operation.h"
#include "crdt/object.h"
#include "ring/key.h"

namespace kindred::riak_import {

struct Stored {
  std::vector<Sibling> siblings;  // Without dots. None if the key is missing or deleted.
  std::string context;            // Also of a deleted key.
};

struct BucketProps {
  bool allow_mult = false;
  std::string datatype;
  std::uint8_t hll_precision = datatypes::kDefaultPrecision;
};

// Either side of an import, for one thread. All but merge() use only what Riak's protobuf API has. A transient failure
// is retried for a few seconds, and then reported as ErrorCode::unavailable.
class Peer {
 public:
  using Names = std::function<Status(std::vector<std::string>)>;

  enum class Side { source, target };

  Peer(Side side, Address address, client::Dialer dialer)
      : side_(side), address_(std::move(address)), dialer_(std::move(dialer)) {}

  // These give the names as they come, and are not tried again.
  Status list_buckets(const std::string& type, const Names& take);
  Status list_keys(const BucketId& bucket, const Names& take);

  Result<BucketProps> props(const BucketId& bucket);
  Status allow_siblings(const BucketId& bucket);

  // From the source, these give what all the key's replicas hold between them, or as many as can answer. If the source
  // is up and still cannot serve the key, they fail with ErrorCode::damaged.
  Result<Stored> get(const ObjectKey& key);
  Result<std::optional<datatypes::Reading>> fetch_value(const ObjectKey& key);

  Status merge(const ObjectKey& key, const Object& object);

 private:
  using Message = google::protobuf::MessageLite;

  Status call(riak::Code code, const Message& request, Message& reply);
  Status call_once(riak::Code code, const Message& request, Message& reply);
  template <typename Request, typename Reply>
  Status read(riak::Code code, Request& request, Reply& reply, bool (Reply::*is_found)() const);
  template <typename Reply>
  Status stream(riak::Code code, const Message& request, const std::function<Status(const Reply&)>& take);
  Status send(riak::Code code, const Message& request);
  Status receive(riak::Code request_code, Message& reply, Duration timeout);

  Side side_;
  Address address_;
  client::Dialer dialer_;
  std::unique_ptr<client::Connection> connection_;
};

}  // namespace kindred::riak_import
