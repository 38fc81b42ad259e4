#include "api/http/batch_json.h"
#include "api/http/json_bodies.h"
#include "api/http/parameters.h"
#include "api/http/routes.h"
#include "api/parse_fairly.h"
#include "node/service/service.h"

namespace kindred::http {
namespace {

// Parsed JSON can be twenty times the size of its text.
constexpr std::size_t kLargestBatchBody = 4 * kMiB;

template <typename Item>
Handler batch_handler(BatchBody<Item> (*parse)(std::string),
                      void (*run)(const ExchangePtr&, const Batch&, std::vector<Item>)) {
  return [parse, run](const ExchangePtr& exchange) {
    Request& request = exchange->request();
    if (request.body.size() > kLargestBatchBody) {
      return exchange->fail({ErrorCode::too_large, "a batch may be at most 4 MiB of JSON; send it as several"});
    }
    Parameters parameters(request);
    const Batch batch{request.bucket(), parameters.options()};
    if (!parameters.status()) return exchange->fail(parameters.status().error());
    const auto proceed = [exchange, batch, run](BatchBody<Item> body) {
      if (const auto* bad = std::get_if<BadInput>(&body)) return exchange->fail(bad->error, bad->field);
      run(exchange, batch, std::get<std::vector<Item>>(std::move(body)));
    };
    const std::size_t bytes = request.body.size();
    auto read = [parse, body = std::move(request.body)]() mutable { return parse(std::move(body)); };
    parse_fairly(exchange->service().shard().loop, bytes, std::move(read), proceed);
  };
}

void run_gets(const ExchangePtr& exchange, const Batch& batch, std::vector<std::string> keys) {
  const Result<Pages<KeyRead>> reads = get_batch(exchange->service(), batch, std::move(keys));
  if (!reads) return exchange->fail(reads.error());
  send_json_list(exchange, *reads, R"({"results":)", read_result_json, [](const Page<KeyRead>&) { return "}"; });
}

Callback<std::vector<KeyWritten>> answering_with_results(const ExchangePtr& exchange) {
  return answering<std::vector<KeyWritten>>(exchange, [](Exchange& client, const std::vector<KeyWritten>& writes) {
    client.respond(typed_response(kJson, write_results_json(writes)));
  });
}

void run_puts(const ExchangePtr& exchange, const Batch& batch, std::vector<PutRequest> puts) {
  put_batch(exchange->service(), batch, std::move(puts), answering_with_results(exchange));
}

void run_deletes(const ExchangePtr& exchange, const Batch& batch, std::vector<DeleteRequest> deletes) {
  delete_batch(exchange->service(), batch, std::move(deletes), answering_with_results(exchange));
}

Inputs batch_inputs(std::vector<std::string> parameters) {
  parameters.insert(parameters.end(), {"node_confirms", "n_val", "sloppy_quorum", "timeout"});
  return {.parameters = std::move(parameters), .any_body = true, .problems = true};
}

}  // namespace

void add_batch_routes(Router& routes) {
  routes.add_typed("POST", "/buckets/{bucket}/batch/get", Access::read, batch_handler(parse_gets, run_gets),
                   batch_inputs({"r", "pr", "notfound_ok", "keep_siblings"}));
  routes.add_typed("POST", "/buckets/{bucket}/batch/put", Access::write, batch_handler(parse_puts, run_puts),
                   batch_inputs({"w", "dw", "pw", "keep_siblings"}));
  routes.add_typed("POST", "/buckets/{bucket}/batch/delete", Access::write, batch_handler(parse_deletes, run_deletes),
                   batch_inputs({"w", "dw", "pw", "r", "pr"}));
}

}  // namespace kindred::http
