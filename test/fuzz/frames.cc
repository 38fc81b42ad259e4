// Riak's framing, and the steps from its messages to Kindred's own types.
#include <algorithm>

#include "proto/riak/content.h"
#include "proto/riak/datatypes.h"
#include "proto/riak/datatypes.pb.h"
#include "proto/riak/frame.h"
#include "proto/riak/objects.pb.h"
#include "test/fuzz/target.h"

namespace kindred::fuzz {
namespace {

using riak::Code;

constexpr std::size_t kLongestFrame = 1000;

// Each frame as its code and body, and each refusal as nothing.
std::vector<std::string> cut(std::string_view stream, std::size_t bytes_at_a_time) {
  riak::FrameReader reader(kLongestFrame);
  std::vector<std::string> frames;
  while (!stream.empty()) {
    const std::span<char> space = reader.space();
    const std::size_t count = stream.copy(space.data(), std::min(space.size(), bytes_at_a_time));
    stream.remove_prefix(count);
    reader.commit(count);
    for (auto next = reader.next(); !next || next->has_value(); next = reader.next()) {
      frames.push_back(next ? with_choice(static_cast<std::size_t>((*next)->code), (*next)->body) : "");
    }
  }
  return frames;
}

void translate(Code code, std::string_view body) {
  if (code == Code::error_resp) std::ignore = riak::parse_error(body);
  if (riak::RpbPutReq put; code == Code::put_req && riak::parse(body, put)) {
    const Sibling sibling = riak::take_sibling(*put.mutable_content());
    riak::RpbContent shown;
    riak::fill_message(shown, sibling);
    require(riak::take_content(shown) == sibling.content, "content is shown as it was written");
  }
  if (riak::DtUpdateReq update; code == Code::dt_update_req && riak::parse(body, update)) {
    std::ignore = riak::edits_in(update.op());
  }
  if (riak::DtFetchResp fetched; code == Code::dt_fetch_resp && riak::parse(body, fetched)) {
    std::ignore = riak::reading_in(fetched);
  }
}

void test_frames(std::string_view input) {
  const std::size_t bytes_at_a_time = 1 + take_choice(input, 256);
  const std::vector<std::string> frames = cut(input, input.size());
  require(cut(input, bytes_at_a_time) == frames, "frames do not depend on how their bytes arrive");
  for (const std::string_view frame : frames) {
    if (!frame.empty()) translate(static_cast<Code>(frame.front()), frame.substr(1));
  }
}

Seeds frame_seeds() {
  using datatypes::Kind;
  riak::RpbPutReq put;
  put.set_bucket("b");
  riak::fill_message(*put.mutable_content(), sample_object().siblings.front());

  riak::DtUpdateReq update;
  update.set_bucket("b");
  update.set_type("maps");
  riak::MapUpdate& edit = *update.mutable_op()->mutable_map_op()->add_updates();
  edit.mutable_field()->set_name("friends");
  edit.mutable_field()->set_type(riak::MapField::SET);
  edit.mutable_set_op()->add_adds("ann");

  riak::DtFetchResp fetched;
  const datatypes::Reading inner{.field = {"inner", Kind::map},
                                 .fields = {{.field = {"n", Kind::counter}, .number = 5}}};
  riak::fill_message(fetched, Kind::map, datatypes::Reading{.field = {.kind = Kind::map}, .fields = {inner}});

  Seeds seeds(4, with_choice(2, ""));
  riak::append_frame(seeds[0], Code::put_req, put);
  riak::append_frame(seeds[1], Code::dt_update_req, update);
  riak::append_frame(seeds[2], Code::dt_fetch_resp, fetched);
  riak::append_frame(seeds[3], Code::ping_req);
  riak::append_error(seeds[3], {ErrorCode::overload, "overload"}, true);
  return seeds;
}

}  // namespace

const Target kFrames{"frames", frame_seeds, test_frames};

}  // namespace kindred::fuzz
