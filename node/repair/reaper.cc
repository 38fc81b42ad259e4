#include "node/repair/reaper.h"

#include <algorithm>
#include <array>

namespace kindred {
namespace {

constexpr std::size_t kPageKeys = 256;

struct DeadRow {
  DeadKey dead;
  WallTime since;
};

struct DeadPage {
  std::vector<DeadRow> rows;
  std::string next;
};

Result<DeadPage> read_dead(Cursor& cursor, const std::string& start) {
  const std::string table = RowName(Table::dead).tail();
  DeadPage page;
  for (cursor.seek(table + start); cursor.within(table) && page.rows.size() < 4 * kPageKeys; cursor.next()) {
    const Result<ObjectValue> value = codec::decode<ObjectValue>(cursor.value());
    if (!value) return value.error();
    page.rows.push_back(
        {{RowParts(cursor.row().substr(1)).key(), value->header.version.digest}, value->header.filed_at});
  }
  if (cursor.within(table)) page.next = cursor.row().substr(1);
  return page;
}

}  // namespace

Reaper::Reaper(ShardContext& shard, Store& store, Throttle& throttle)
    : shard_(shard),
      store_(store),
      throttle_(throttle),
      message_age_(max_message_age(shard.options)),
      routine_(shard.loop, shard.log, "tombstone removal",
               std::max(shard.options.tombstone_grace / 4, shard.options.heartbeat_interval),
               [this](const Callback<Ok>& done) { run(done); }) {
  shard_.view.subscribe([this](const ClusterView&) { interrupted_ = interrupted_ || !shard_.view->all_up(); });
}

void Reaper::run(const Callback<Ok>& done) {
  const ClusterView& view = *shard_.view;
  if (!view.ready() || !view.all_up() || view.config->phase != MovePhase::none ||
      store_.summaries().total().dead == 0) {
    return done(Ok{});
  }
  config_ = view.config;
  interrupted_ = false;
  static constexpr std::array<Step, 8> kSteps{&Reaper::consult<&Witness::confirm>, &Reaper::confirm,
                                              &Reaper::wait_out_messages,          &Reaper::hear_members,
                                              &Reaper::consult<&Witness::testify>, &Reaper::wait_out_messages,
                                              &Reaper::consult<&Witness::release>, &Reaper::remove};
  const auto take_step = [this](std::size_t index, const Callback<Ok>& next) {
    if (shard_.view->config != config_) return next(Error{ErrorCode::conflict, "the cluster has changed"});
    // An owner that restarted may have been rolled back since it confirmed, and no mark would show that yet.
    if (interrupted_) return next(Error{ErrorCode::unavailable, "a member has been down"});
    std::count(docket_.doubted.begin(), docket_.doubted.end(), false) == 0 ? next(Ok{}) : (this->*kSteps[index])(next);
  };
  const Callback<Ok> end_round = [this, done](const Status& status) {
    docket_ = {};
    bytes_ = 0;
    if (status && !position_.empty()) routine_.wake();
    done(status);
  };
  repeat(
      shard_.loop, [this](const Callback<Next>& next) { collect(next); },
      on_success<Ok>(end_round, [this, take_step, end_round](Ok) {
        docket_.doubted.assign(docket_.keys.size(), false);
        for_each_index(kSteps.size(), 1, take_step, end_round);
      }));
}

void Reaper::collect(const Callback<Next>& next) {
  const auto choose = [this, next](DeadPage page) {
    const WallTime now = shard_.earliest_time();
    for (DeadRow& row : page.rows) {
      const ObjectKey& key = row.dead.key;
      // It was filed by a clock that has since been put back, so it may not have expired after all.
      if (row.since > now) {
        if (const Status refiled = store_.refile(key); !refiled) return next(refiled.error());
      }
      if (now - row.since < shard_.options.tombstone_grace) continue;
      if (config_->placement.rank(shard_.view->seat, config_->arc_of(key)) != 0) continue;
      bytes_ += sizeof(DeadKey) + key.bucket.type.size() + key.bucket.name.size() + key.name.size();
      docket_.keys.push_back(std::move(row.dead));
    }
    position_ = std::move(page.next);
    const bool full = bytes_ > shard_.options.memory_bytes / shard_.shard_count / 32;
    next(position_.empty() || full ? Next::stop : Next::again);
  };
  store_.database().scan<DeadPage>([start = position_](Cursor& cursor) { return read_dead(cursor, start); },
                                   on_success<DeadPage>(next, choose));
}

void Reaper::with_owners(OwnerVisit visit, Callback<Ok> done) {
  const auto one_page = [this, visit = std::move(visit)](std::size_t page, Callback<Ok> next) {
    if (shard_.view->config != config_) return next(Error{ErrorCode::conflict, "the cluster has changed"});
    std::vector<std::size_t> chosen;
    for (std::size_t index = page * kPageKeys; index < std::min(docket_.keys.size(), (page + 1) * kPageKeys); ++index) {
      if (!docket_.doubted[index]) chosen.push_back(index);
    }
    for_each_owner(*config_, docket_.keys, chosen, visit, std::move(next));
  };
  for_each_index((docket_.keys.size() + kPageKeys - 1) / kPageKeys, 1, one_page, std::move(done));
}

// An owner that lacks a tombstone is sent it, to be confirmed in a later round.
void Reaper::confirm(const Callback<Ok>& done) {
  const auto ask = [this](Target owner, const std::vector<std::size_t>& part, const Callback<Ok>& next) {
    ConfirmTombstones request;
    for (const std::size_t index : part) request.keys.push_back(docket_.keys[index]);
    const auto doubt = [this, owner, part, next](const std::vector<std::uint32_t>& lacking) {
      std::vector<ObjectKey> keys;
      for (const std::uint32_t position : lacking) {
        if (position >= part.size()) continue;
        docket_.doubted[part[position]] = true;
        keys.push_back(docket_.keys[part[position]].key);
      }
      const Sender sender{shard_, store_, throttle_, member_as_destination(shard_, owner.node)};
      sender.push(std::move(keys), on_success<Sent>(next, [next](const Sent&) { next(Ok{}); }));
    };
    shard_.rpc.call(owner, request, on_success<std::vector<std::uint32_t>>(next, doubt));
  };
  with_owners(ask, done);
}

// A coordinator may go on sending a value for one message age, and the message may then take another.
void Reaper::wait_out_messages(const Callback<Ok>& done) {
  if (config_->members.size() == 1 && docket_.foreign_message_age == Duration::zero()) return done(Ok{});
  shard_.loop.after(2 * std::max(message_age_, docket_.foreign_message_age) + kLongestHold, [done] { done(Ok{}); });
}

void Reaper::hear_members(const Callback<Ok>& done) {
  const auto weigh = [this, done](const Testimony& testimony) {
    if (testimony.max_message_age > message_age_) {
      message_age_ = testimony.max_message_age;
      return done(Error{ErrorCode::conflict, "a member accepts older messages than were waited for"});
    }
    for (std::size_t key = 0; key < docket_.keys.size(); ++key) {
      if (testimony.unclean.contains(config_->arc_of(docket_.keys[key].key))) docket_.doubted[key] = true;
    }
    done(Ok{});
  };
  kindred::hear_members(shard_, {}, on_success<Testimony>(done, weigh));
}

// Owners are told the dots, so that one which has merged a new write meanwhile drops just the tombstones beside it.
void Reaper::remove(const Callback<Ok>& done) {
  const auto tell = [this](Target owner, const std::vector<std::size_t>& part, Callback<Ok> next) {
    RemoveTombstones request;
    for (const std::size_t index : part) {
      const Result<OpenCopy> copy = store_.open_copy(docket_.keys[index].key);
      if (!copy) return next(copy.error());
      if (!copy->header || copy->header->version.digest != docket_.keys[index].digest) continue;
      SettledKey& settled = request.keys.emplace_back(SettledKey{docket_.keys[index].key});
      for (const Sibling& sibling : copy->object.siblings) settled.dots.push_back(sibling.dot);
    }
    shard_.rpc.call(owner, request, std::move(next));
  };
  with_owners(tell, done);
}

}  // namespace kindred
