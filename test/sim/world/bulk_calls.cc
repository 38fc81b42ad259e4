#include "test/sim/world/bulk_calls.h"

#include "mdc_repl/snapshot/bulk.h"
#include "node/service/bucket_types.h"
#include "node/service/properties.h"
#include "node/shard.h"

namespace kindred::sim {

template <typename Message>
Result<typename Message::Reply> BulkCalls::call(const Message& message) const {
  using Reply = typename Message::Reply;
  const Request<Reply> request = [message](Node&, Shard& shard, const Callback<Reply>& done) {
    snapshot::answer(shard.service(), message, done);
  };
  return world_.await(node_, request, world_.random().next());
}

Result<snapshot::Catalog> BulkCalls::catalog() const { return call(snapshot::GetCatalog{}); }

Result<snapshot::EntryPage> BulkCalls::read(const snapshot::ReadEntries& request) const { return call(request); }

Result<std::vector<snapshot::EntryOutcome>> BulkCalls::write(const snapshot::WriteEntries& request) const {
  return call(request);
}

Status BulkCalls::inherit_marks(const snapshot::InheritMarks& request) const { return call(request); }

Status BulkCalls::change_properties(const snapshot::PropertyStep& step) const {
  using Kind = snapshot::PropertyStep::Kind;
  return world_.await<Ok>(node_, [step](Node&, Shard& shard, const Callback<Ok>& done) {
    if (step.kind == Kind::update_bucket)
      return set_bucket_properties(shard.service(), step.target, step.properties, done);
    const auto change = step.kind == Kind::create_type ? create_type : set_type_properties;
    change(shard.service(), step.target.type, step.properties, done);
  });
}

}  // namespace kindred::sim
