#include "proto/riak/objects.pb.h"
#include "tools/bench/dialect.h"

namespace kindred {
namespace {

class RiakDialect final : public WireDialect {
 public:
  RiakDialect(const std::string& type, const std::string& bucket, const std::string& index) {
    if (!index.empty()) put_.mutable_content()->add_indexes()->set_key(index);
    client::set_bucket(get_, {type, bucket});
    client::set_bucket(put_, {type, bucket});
  }

  void append_read(std::string& out, const std::string& key) override {
    get_.set_key(key);
    riak::append_frame(out, riak::Code::get_req, get_);
    expected_ = riak::Code::get_resp;
  }

  void append_write(std::string& out, const std::string& key, std::string_view value) override {
    put_.set_key(key);
    put_.mutable_content()->mutable_value()->assign(value);
    for (riak::RpbPair& entry : *put_.mutable_content()->mutable_indexes()) entry.set_value(key);
    put_.clear_vclock();
    if (read_.has_vclock()) put_.set_vclock(read_.vclock());
    riak::append_frame(out, riak::Code::put_req, put_);
    expected_ = riak::Code::put_resp;
  }

  Result<Reply> receive(client::Connection& connection) override {
    const Result<std::optional<riak::Frame>> frame = connection.receive_ready();
    if (!frame) return frame.error();
    if (!*frame) return Reply{};
    const Result<std::string_view> body = client::body_of(**frame, expected_);
    if (!body) return Reply{Reply::Kind::refused, body.error().message};
    if (expected_ == riak::Code::put_resp) return Reply{Reply::Kind::done};
    if (!riak::parse(*body, read_)) return Reply{Reply::Kind::refused, "the reply is not one of Riak's protobuf API"};
    return Reply{read_.content().empty() ? Reply::Kind::not_found : Reply::Kind::done};
  }

 private:
  riak::Code expected_{};
  riak::RpbGetReq get_;
  riak::RpbPutReq put_;
  riak::RpbGetResp read_;
};

}  // namespace

std::unique_ptr<WireDialect> make_riak_dialect(const std::string& type, const std::string& bucket,
                                               const std::string& index) {
  return std::make_unique<RiakDialect>(type, bucket, index);
}

}  // namespace kindred
