#include "mdc_repl/replication/linked_witness.h"

#include "mdc_repl/replication/removal_records.h"
#include "node/runtime/async.h"

namespace kindred::replication {
namespace {

constexpr std::size_t kPageKeys = 256;
constexpr std::size_t kPagesAtOnce = 4;

}  // namespace

bool LinkedWitness::concerns(const Docket& docket, std::size_t index) {
  return !docket.doubted[index] && store_.group_of(docket.keys[index].key.bucket).replicated;
}

// A link may have been added since the round began, or a bucket may have opted in.
bool LinkedWitness::has_case(Docket& docket) {
  if (border_.neighbours().empty()) return false;
  bool any = false;
  for (std::size_t index = 0; index < docket.keys.size(); ++index) {
    if (!concerns(docket, index)) continue;
    docket.doubted[index] = !submitted_[index];
    any = any || submitted_[index];
  }
  return any;
}

Inquiry LinkedWitness::inquiry(InquiryStep step) const {
  return {.step = step, .asker = border_.home().view->config->cluster, .survey = survey_};
}

Callback<Ok> LinkedWitness::doubting_on_failure(Docket& docket, Callback<Ok> done) {
  return [this, &docket, done = std::move(done)](const Status& status) {
    if (!status) border_.home().log.debug("tombstones stay for now: {}", status.error().message);
    for (std::size_t index = 0; index < docket.keys.size() && !status; ++index) {
      if (concerns(docket, index)) docket.doubted[index] = true;
    }
    done(Ok{});
  };
}

void LinkedWitness::confirm(Docket& docket, Callback<Ok> done) {
  spread_settings(border_.home(), starting_records(border_),
                  on_success<Ok>(done, [this, &docket, done](Ok) { examine_elsewhere(docket, done); }));
}

void LinkedWitness::examine_elsewhere(Docket& docket, Callback<Ok> done) {
  survey_.clear();
  submitted_.assign(docket.keys.size(), false);
  for (std::size_t index = 0; index < docket.keys.size() && !border_.neighbours().empty(); ++index) {
    submitted_[index] = concerns(docket, index);
  }
  if (!has_case(docket)) return done(Ok{});
  done = doubting_on_failure(docket, std::move(done));
  inquire(border_, inquiry(InquiryStep::survey), on_success<Findings>(done, [this, &docket, done](Findings findings) {
            survey_ = std::move(findings.survey);
            message_age_ = std::max(message_age_, findings.testimony.max_message_age);
            docket.foreign_message_age = message_age_;
            ask_by_page(docket, InquiryStep::examine, done);
          }));
}

void LinkedWitness::testify(Docket& docket, Callback<Ok> done) {
  if (!has_case(docket)) return done(Ok{});
  done = doubting_on_failure(docket, std::move(done));
  const auto weigh = [this, &docket, done](const Findings& findings) {
    const Testimony& testimony = findings.testimony;
    if (testimony.max_message_age > message_age_) {
      message_age_ = testimony.max_message_age;
      return done(Error{ErrorCode::conflict, "a node elsewhere accepts older messages than were waited for"});
    }
    for (std::size_t index = 0; index < docket.keys.size(); ++index) {
      const Arc arc = border_.home().view->config->arc_of(docket.keys[index].key);
      if (concerns(docket, index) && testimony.unclean.contains(arc)) docket.doubted[index] = true;
    }
    done(Ok{});
  };
  inquire(border_, inquiry(InquiryStep::testify), on_success<Findings>(done, weigh));
}

void LinkedWitness::release(Docket& docket, Callback<Ok> done) {
  record(docket, on_success<Ok>(done, [this, &docket, done](Ok) { remove_elsewhere(docket, done); }));
}

void LinkedWitness::record(Docket& docket, const Callback<Ok>& done) {
  struct Removals {
    Removal replicated;
    Removal local;
  };
  const auto removals = std::make_shared<Removals>();
  const auto add = [this, &docket, removals](std::size_t index) -> Status {
    if (docket.doubted[index]) return Ok{};
    const DeadKey& dead = docket.keys[index];
    const Result<OpenCopy> copy = store_.open_copy(dead.key);
    if (!copy) return copy.error();
    if (!copy->header || copy->header->version.digest != dead.digest) return Ok{};
    Removal& removal = store_.group_of(dead.key.bucket).replicated ? removals->replicated : removals->local;
    removal[slot_of(dead.key.bucket)].add(copy->object);
    return Ok{};
  };
  const Callback<Ok> record_local =
      on_success<Ok>(done, [this, removals, done](Ok) { record_removal(border_, removals->local, false, done); });
  in_slices(border_.home().loop, docket.keys.size(), add, on_success<Ok>(done, [this, removals, record_local](Ok) {
              record_removal(border_, removals->replicated, true, record_local);
            }));
}

// The owners are examined again, because one that held nothing may since have been handed an old value by a stand-in.
void LinkedWitness::remove_elsewhere(Docket& docket, Callback<Ok> done) {
  if (!has_case(docket)) return done(Ok{});
  done = doubting_on_failure(docket, std::move(done));
  ask_by_page(docket, InquiryStep::examine,
              on_success<Ok>(done, [this, &docket, done](Ok) { ask_by_page(docket, InquiryStep::remove, done); }));
}

void LinkedWitness::ask_by_page(Docket& docket, InquiryStep step, Callback<Ok> done) {
  const auto one_page = [this, &docket, step](std::size_t page, const Callback<Ok>& next) {
    Inquiry request = inquiry(step);
    std::vector<std::size_t> asked;
    for (std::size_t index = page * kPageKeys; index < std::min(docket.keys.size(), (page + 1) * kPageKeys); ++index) {
      if (!submitted_[index] || docket.doubted[index]) continue;
      const Result<OpenCopy> copy = store_.open_copy(docket.keys[index].key);
      if (!copy) return next(copy.error());
      docket.doubted[index] = !copy->header || copy->header->version.digest != docket.keys[index].digest;
      if (docket.doubted[index]) continue;
      asked.push_back(index);
      request.keys.push_back(docket.keys[index]);
      std::vector<Dot>& dots = request.dots.emplace_back();
      for (const Sibling& sibling : copy->object.siblings) dots.push_back(sibling.dot);
      if (step == InquiryStep::remove) request.removal[slot_of(docket.keys[index].key.bucket)].add(copy->object);
    }
    if (asked.empty()) return next(Ok{});
    inquire(border_, std::move(request), on_success<Findings>(next, [&docket, asked, next](const Findings& findings) {
              for (const std::uint32_t place : findings.doubted) {
                if (place < asked.size()) docket.doubted[asked[place]] = true;
              }
              next(Ok{});
            }));
  };
  for_each_index((docket.keys.size() + kPageKeys - 1) / kPageKeys, kPagesAtOnce, one_page, std::move(done));
}

}  // namespace kindred::replication
