#include "api/pb/exchange.h"

#include "api/replies.h"

namespace kindred::pb {

void Exchange::reply(riak::Code code) {
  std::string frame;
  riak::append_frame(frame, code);
  finish(std::move(frame));
}

void Exchange::reply(riak::Code code, const google::protobuf::MessageLite& body) {
  std::string frame;
  riak::append_frame(frame, code, body);
  finish(std::move(frame));
}

void Exchange::fail(const Error& error) {
  std::string frame;
  riak::append_error(frame, error, typed_errors_);
  finish(std::move(frame));
}

void Exchange::fail_and_close(const Error& error) {
  std::string frame;
  riak::append_error(frame, error, typed_errors_);
  channel_->finish_and_close(std::move(frame));
}

void Exchange::reply_and_start_tls(riak::Code code) {
  std::string frame;
  riak::append_frame(frame, code);
  channel_->finish_and_start_tls(std::move(frame));
}

Callback<Ok> acknowledging(ExchangePtr exchange, riak::Code code) {
  return answering<Ok>(std::move(exchange), [code](Exchange& client, Ok) { client.reply(code); });
}

}  // namespace kindred::pb
