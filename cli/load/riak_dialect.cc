#include "cli/load/dialect.h"
#include "proto/riak/frame.h"
#include "proto/riak/objects.pb.h"

namespace kindred {
namespace {

class RiakDialect final : public Dialect {
 public:
  RiakDialect(const std::string& type, const std::string& bucket, const std::string& index) {
    if (!index.empty()) put_.mutable_content()->add_indexes()->set_key(index);
    get_.set_bucket(bucket);
    put_.set_bucket(bucket);
    if (type == "default") return;
    get_.set_type(type);
    put_.set_type(type);
  }

  void append_read(std::string& out, const std::string& key) override {
    get_.set_key(key);
    riak::append_frame(out, riak::Code::get_req, get_);
  }

  void append_write(std::string& out, const std::string& key, std::string_view value) override {
    put_.set_key(key);
    put_.mutable_content()->mutable_value()->assign(value);
    for (riak::RpbPair& entry : *put_.mutable_content()->mutable_indexes()) entry.set_value(key);
    put_.clear_vclock();
    if (read_.has_vclock()) put_.set_vclock(read_.vclock());
    riak::append_frame(out, riak::Code::put_req, put_);
  }

  std::span<char> space() override { return reader_.space(); }

  std::optional<Result<Reply>> received(std::size_t bytes) override {
    reader_.commit(bytes);
    const Result<std::optional<riak::Frame>> next = reader_.next();
    if (!next) return next.error();
    if (!*next) return std::nullopt;
    const riak::Frame& frame = **next;
    if (frame.code == riak::Code::put_resp) return Reply::done;
    if (frame.code == riak::Code::error_resp) return riak::parse_error(frame.body);
    if (frame.code != riak::Code::get_resp || !riak::parse(frame.body, read_)) {
      return Error{ErrorCode::damaged, "the reply is not one of Riak's protobuf API"};
    }
    return read_.content().empty() ? Reply::not_found : Reply::done;
  }

 private:
  riak::FrameReader reader_{std::size_t{1} << 29};
  riak::RpbGetReq get_;
  riak::RpbPutReq put_;
  riak::RpbGetResp read_;
};

}  // namespace

std::unique_ptr<Dialect> make_riak_dialect(const std::string& type, const std::string& bucket,
                                           const std::string& index) {
  return std::make_unique<RiakDialect>(type, bucket, index);
}

}  // namespace kindred
