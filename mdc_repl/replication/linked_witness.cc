#include "mdc_repl/replication/linked_witness.h"

#include "mdc_repl/replication/removal_records.h"
#include "node/runtime/async.h"

namespace kindred::replication {
namespace {

constexpr std::size_t kPageKeys = 256;
constexpr std::size_t kPagesAtOnce = 4;

}  // namespace

bool LinkedWitness::concerns(const TombstoneBatch& batch, std::size_t index) {
  return !batch.deferred[index] && store_.group_of(batch.keys[index].key.bucket).replicated;
}

// A link may have been added since the round began, or a bucket may have opted in.
bool LinkedWitness::has_case(TombstoneBatch& batch) {
  if (border_.neighbours().empty()) return false;
  bool any = false;
  for (std::size_t index = 0; index < batch.keys.size(); ++index) {
    if (!concerns(batch, index)) continue;
    batch.deferred[index] = !submitted_[index];
    any = any || submitted_[index];
  }
  return any;
}

Inquiry LinkedWitness::inquiry(InquiryStep step) const {
  return {.step = step, .asker = border_.home().view->config->cluster, .survey = survey_};
}

Callback<Ok> LinkedWitness::doubting_on_failure(TombstoneBatch& batch, Callback<Ok> done) {
  return [this, &batch, done = std::move(done)](const Status& status) {
    if (!status) border_.home().log.debug("tombstones stay for now: {}", status.error().message);
    for (std::size_t index = 0; index < batch.keys.size() && !status; ++index) {
      if (concerns(batch, index)) batch.deferred[index] = true;
    }
    done(Ok{});
  };
}

void LinkedWitness::confirm(TombstoneBatch& batch, Callback<Ok> done) {
  spread_settings(border_.home(), starting_records(border_),
                  on_success<Ok>(done, [this, &batch, done](Ok) { examine_elsewhere(batch, done); }));
}

void LinkedWitness::examine_elsewhere(TombstoneBatch& batch, Callback<Ok> done) {
  survey_.clear();
  submitted_.assign(batch.keys.size(), false);
  for (std::size_t index = 0; index < batch.keys.size() && !border_.neighbours().empty(); ++index) {
    submitted_[index] = concerns(batch, index);
  }
  if (!has_case(batch)) return done(Ok{});
  done = doubting_on_failure(batch, std::move(done));
  inquire(border_, inquiry(InquiryStep::survey), on_success<Findings>(done, [this, &batch, done](Findings findings) {
            survey_ = std::move(findings.survey);
            message_age_ = std::max(message_age_, findings.report.max_message_age);
            batch.remote_message_age = message_age_;
            ask_by_page(batch, InquiryStep::examine, done);
          }));
}

void LinkedWitness::report_strays(TombstoneBatch& batch, Callback<Ok> done) {
  if (!has_case(batch)) return done(Ok{});
  done = doubting_on_failure(batch, std::move(done));
  const auto weigh = [this, &batch, done](const Findings& findings) {
    const StrayReport& report = findings.report;
    if (report.max_message_age > message_age_) {
      message_age_ = report.max_message_age;
      return done(Error{ErrorCode::conflict, "a node elsewhere accepts older messages than were waited for"});
    }
    for (std::size_t index = 0; index < batch.keys.size(); ++index) {
      const Arc arc = border_.home().view->config->arc_of(batch.keys[index].key);
      if (concerns(batch, index) && report.unclean.contains(arc)) batch.deferred[index] = true;
    }
    done(Ok{});
  };
  inquire(border_, inquiry(InquiryStep::report_strays), on_success<Findings>(done, weigh));
}

void LinkedWitness::release(TombstoneBatch& batch, Callback<Ok> done) {
  record(batch, on_success<Ok>(done, [this, &batch, done](Ok) { remove_elsewhere(batch, done); }));
}

void LinkedWitness::record(TombstoneBatch& batch, const Callback<Ok>& done) {
  struct Removals {
    Removal replicated;
    Removal local;
  };
  const auto removals = std::make_shared<Removals>();
  const auto add = [this, &batch, removals](std::size_t index) -> Status {
    if (batch.deferred[index]) return Ok{};
    const DeadKey& dead = batch.keys[index];
    const Result<OpenCopy> copy = store_.open_copy(dead.key);
    if (!copy) return copy.error();
    if (!copy->header || copy->header->version.digest != dead.digest) return Ok{};
    Removal& removal = store_.group_of(dead.key.bucket).replicated ? removals->replicated : removals->local;
    removal[slot_of(dead.key.bucket)].add(copy->object);
    return Ok{};
  };
  const Callback<Ok> record_local =
      on_success<Ok>(done, [this, removals, done](Ok) { record_removal(border_, removals->local, false, done); });
  in_slices(border_.home().loop, batch.keys.size(), add, on_success<Ok>(done, [this, removals, record_local](Ok) {
              record_removal(border_, removals->replicated, true, record_local);
            }));
}

// The owners are examined again, because one that held nothing may since have been handed an old value by a stand-in.
void LinkedWitness::remove_elsewhere(TombstoneBatch& batch, Callback<Ok> done) {
  if (!has_case(batch)) return done(Ok{});
  done = doubting_on_failure(batch, std::move(done));
  ask_by_page(batch, InquiryStep::examine,
              on_success<Ok>(done, [this, &batch, done](Ok) { ask_by_page(batch, InquiryStep::remove, done); }));
}

void LinkedWitness::ask_by_page(TombstoneBatch& batch, InquiryStep step, Callback<Ok> done) {
  const auto one_page = [this, &batch, step](std::size_t page, const Callback<Ok>& next) {
    Inquiry request = inquiry(step);
    std::vector<std::size_t> asked;
    for (std::size_t index = page * kPageKeys; index < std::min(batch.keys.size(), (page + 1) * kPageKeys); ++index) {
      if (!submitted_[index] || batch.deferred[index]) continue;
      const Result<OpenCopy> copy = store_.open_copy(batch.keys[index].key);
      if (!copy) return next(copy.error());
      batch.deferred[index] = !copy->header || copy->header->version.digest != batch.keys[index].digest;
      if (batch.deferred[index]) continue;
      asked.push_back(index);
      request.keys.push_back(batch.keys[index]);
      std::vector<Dot>& dots = request.dots.emplace_back();
      for (const Sibling& sibling : copy->object.siblings) dots.push_back(sibling.dot);
      if (step == InquiryStep::remove) request.removal[slot_of(batch.keys[index].key.bucket)].add(copy->object);
    }
    if (asked.empty()) return next(Ok{});
    inquire(border_, std::move(request), on_success<Findings>(next, [&batch, asked, next](const Findings& findings) {
              for (const std::uint32_t place : findings.deferred) {
                if (place < asked.size()) batch.deferred[asked[place]] = true;
              }
              next(Ok{});
            }));
  };
  for_each_index((batch.keys.size() + kPageKeys - 1) / kPageKeys, kPagesAtOnce, one_page, std::move(done));
}

}  // namespace kindred::replication
