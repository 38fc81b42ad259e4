#include "node/cluster/clone_check.h"

#include "base/text.h"
#include "node/cluster/folder_flags.h"
#include "node/view/addresses.h"
#include "proto/codec.h"

namespace kindred {
namespace {

// How long the old address has to answer. A folder that may be a copy waits longer.
constexpr std::uint32_t kBeatsForSameFolder = 6;
constexpr std::uint32_t kBeatsForOtherFolder = 15;

constexpr const char* kHowToFork =
    "To make a separate cluster of copied folders, stop it and run `kindred cluster fork`.";

}  // namespace

CloneCheck::CloneCheck(ShardContext& shard, NodeRecords& records, ClusterState& state, Links& links,
                       std::string folder_id)
    : shard_(shard),
      records_(records),
      state_(state),
      links_(links),
      folder_id_(std::move(folder_id)),
      alias_(NodeId{shard.loop.random() | 1}) {
  const ClusterView& view = *shard.view;
  const Member* self = view.config->member(view.self);
  if (self == nullptr || addresses_of(view, *self).peer == shard.options.peer_address) {
    shard.loop.post([this] { remember_start(records_, shard_.options, folder_id_); });
    return;
  }
  old_address_ = addresses_of(view, *self).peer;
  state_of_check_ = State::asking;
  state_.pin_readiness(Readiness::starting);
  shard.log.info("this folder last served at {}; asking whether {} still runs there", printable(old_address_),
                 self->name);
}

void CloneCheck::beat(Hello greeting) {
  if (state_of_check_ == State::asking) {
    const Identity& identity = records_.identity();
    if (!identity.copy_of.empty()) {
      fence_as_copy_of(identity.copy_of);
    } else if (++beats_ > (is_same_folder() ? kBeatsForSameFolder : kBeatsForOtherFolder)) {
      decide();
    }
  }
  greeting.move_query = {std::exchange(greeting.sender.member.id, alias_), state_of_check_ == State::fenced,
                         is_same_folder()};
  for (const std::string& address : addresses_to_ask())
    links_.framer().send({address}, FrameKind::hello, {.from = alias_}, codec::encode(greeting));
}

bool CloneCheck::is_settled() const { return has_passed() && !is_move_unconfirmed(*shard_.view->settings); }

// A fenced node goes on sending queries, so that the members' status names it.
std::set<std::string> CloneCheck::addresses_to_ask() const {
  std::set<std::string> addresses;
  if (is_settled()) return addresses;
  if (!old_address_.empty()) addresses.insert(old_address_);
  if (has_passed()) return addresses;
  for (const auto& [node, link] : links_.all()) addresses.insert(link.endpoint.address);
  for (const Founder& founder : shard_.options.founders) addresses.insert(founder.address);
  if (!shard_.options.join.empty()) addresses.insert(shard_.options.join);
  addresses.erase(shard_.options.peer_address);
  return addresses;
}

void CloneCheck::hear(const Stamp& stamp, const Hello& heard) {
  if (state_of_check_ == State::fenced) return;
  if (!heard.original_at.empty()) return fence_as_copy_of(heard.original_at);
  // A query may wait for a connection, and be answered by the old folder long after the member has moved.
  if (!answers_query(stamp) || is_settled()) return;
  if (stamp.from == shard_.view->self) return fence_as_copy_of(heard.sender.member.address);
  if (state_of_check_ == State::asking) hear_while_asking(stamp, heard);
}

void CloneCheck::hear_while_asking(const Stamp& stamp, const Hello& heard) {
  (heard.move_unconfirmed ? met_unconfirmed_ : confirmed_by_member_) = true;
  const ClusterView& view = *shard_.view;
  const Member* member = view.config->member(stamp.from);
  if (member == nullptr || is_same_folder()) return;
  const std::string address = addresses_of(view, *member).peer;
  if (heard.sender.member.address != address ||
      !is_placed_elsewhere(shard_.options, records_.identity(), view, *member))
    return;
  fence(fmt::format(
      "{0} serves nothing, because its data folder is a copy and its --members or --join describes another cluster: "
      "{1} still runs at {2}. {3} If only {0} has moved, start it with flags that name {1} at that address.",
      shard_.options.name, member->name, printable(address), kHowToFork));
}

void CloneCheck::decide() {
  const std::string& last_folder = records_.identity().folder_id;
  const bool copied = !last_folder.empty() && last_folder != folder_id_;
  if (met_unconfirmed_ || (copied && !confirmed_by_member_)) {
    shard_.log.warning("{}", kUnconfirmedMoveNote);
    state_.merge(unconfirmed_move(*shard_.view->settings, true));
  }
  remember_start(records_, shard_.options, folder_id_);
  state_of_check_ = State::passed;
  state_.pin_readiness(std::nullopt);
}

void CloneCheck::fence_as_copy_of(const std::string& original) {
  const std::string& name = shard_.options.name;
  if (state_of_check_ != State::asking) {
    return fence(fmt::format(
        "{0} serves nothing, because another process with its id runs at {1}: one data folder is a copy of the other. "
        "If this one is the real {0}, stop the other and restart this one. {2}",
        name, printable(original), kHowToFork));
  }
  // Remembered, or the copy would take the original's place when that next restarts.
  Identity identity = records_.identity();
  identity.copy_of = original;
  records_.set_identity(std::move(identity));
  fence(
      fmt::format("{0} serves nothing, because its data folder is a copy: the original {0} has run at {1} since it was "
                  "made. {2} To move "
                  "{0} here, stop both and copy the folder again.",
                  name, printable(original), kHowToFork));
}

void CloneCheck::fence(std::string why) {
  shard_.log.error("{}", why);
  refusal_ = std::move(why);
  state_of_check_ = State::fenced;
  state_.pin_readiness(Readiness::outside);
  links_.close_all();
}

}  // namespace kindred
