#include "node/api/pb/session.h"

#include "node/service/service.h"

namespace kindred::pb {
namespace {

// Room for the largest value, with its names, its context and the fields around them.
std::size_t largest_frame(const Limits& limits) { return limits.max_object_bytes + 3 * limits.max_key_bytes + kMiB; }

class ProtobufSession final : public Session {
 public:
  ProtobufSession(Service& service, const Router& router)
      : service_(service), router_(router), frames_(largest_frame(service.shard().options.limits)) {
    service.count(Traffic::pb_connects);
    ++traffic_->pb_connections;
  }
  ~ProtobufSession() override { --traffic_->pb_connections; }

  std::span<char> space() override { return frames_.space(); }
  void commit(std::size_t bytes_read) override { frames_.commit(bytes_read); }
  [[nodiscard]] bool in_mid_request() const override { return frames_.in_mid_frame(); }

  bool start_request(const std::shared_ptr<Channel>& channel) override {
    const Result<std::optional<riak::Frame>> frame = frames_.next();
    if (frame && !*frame) return false;
    const auto exchange = std::make_shared<Exchange>(service_, channel, client_id_);
    if (frame) {
      router_.dispatch(exchange, **frame);
    } else {
      // The request was never read, so whether it wanted typed errors is unknown, and it gets a plain one.
      exchange->fail(frame.error());
    }
    return true;
  }

 private:
  Service& service_;
  const Router& router_;
  std::shared_ptr<Traffic> traffic_ = service_.traffic();
  riak::FrameReader frames_;
  std::string client_id_ = std::string(4, '\0');
};

}  // namespace

std::unique_ptr<Session> new_session(Service& service, const Router& router) {
  return std::make_unique<ProtobufSession>(service, router);
}

}  // namespace kindred::pb
