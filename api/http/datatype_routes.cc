#include "api/http/datatype_json.h"
#include "api/http/escaping.h"
#include "api/http/parameters.h"
#include "api/http/routes.h"
#include "api/replies.h"
#include "base/ascii.h"
#include "node/service/datatypes.h"
#include "proto/base64.h"

namespace kindred::http {
namespace {

// Parsed JSON can be twenty times the size of its text.
constexpr std::size_t kLargestOperation = std::size_t{8} << 20;

Response value_response(const ShownValue& value, bool with_context) {
  Json::Object body{{"type", datatypes::name_of(value.kind)}};
  body.emplace_back(value.reading ? "value" : "error", value.reading ? reading_json(*value.reading) : "notfound");
  if (with_context && !value.context.empty()) body.emplace_back("context", to_base64(value.context));
  Response response = json_response(std::move(body));
  if (!value.reading) response.status = 404;
  return response;
}

void fetch(const ExchangePtr& exchange) {
  Parameters parameters(exchange->request());
  const RequestOptions options = parameters.options();
  const bool with_context = parameters.flag("include_context").value_or(true);
  if (!parameters.status()) return exchange->fail(parameters.status().error());
  const auto answer = [with_context](Exchange& client, const ShownValue& value) {
    client.respond(marked_if(value.partial, value_response(value, with_context)));
  };
  fetch_value(exchange->service(), exchange->request().key(), options, answering<ShownValue>(exchange, answer));
}

Status read_body(const std::string& body, datatypes::Kind kind, UpdateRequest& wanted) {
  if (body.size() > kLargestOperation) {
    return Error{ErrorCode::too_large, "an operation may be at most 8 MiB of JSON; send it as several"};
  }
  const Result<Json> operation = Json::parse(body);
  if (!operation) return operation.error();
  Result<std::vector<datatypes::Edit>> edits = edits_in(*operation, kind);
  if (!edits) return edits.error();
  const Json& sent = (*operation)["context"];
  std::optional<std::string> context = from_base64(sent.text());
  if (!context || (sent && sent.if_string() == nullptr)) {
    return Error{ErrorCode::invalid, "the context is not base64; send it as a read gave it"};
  }
  wanted.edits = *std::move(edits);
  wanted.context = *std::move(context);
  return Ok{};
}

void update(const ExchangePtr& exchange) {
  const Request& request = exchange->request();
  const Result<datatypes::Kind> kind = datatype_of(exchange->service(), request.bucket());
  if (!kind) return exchange->fail(kind.error());
  Parameters parameters(request);
  UpdateRequest wanted{.bucket = request.bucket(),
                       .key = request.capture("key"),
                       .options = parameters.options(),
                       .return_value = parameters.flag("returnbody").value_or(false)};
  const bool with_context = parameters.flag("include_context").value_or(true);
  if (!parameters.status()) return exchange->fail(parameters.status().error());
  if (Status read = read_body(request.body, *kind, wanted); !read) return exchange->fail(read.error());

  const auto answer = [with_context](Exchange& client, const ShownValue& value) {
    Response response = value.reading ? value_response(value, with_context) : Response{.status = 204};
    if (!client.request().capture("key")) {
      const BucketId& bucket = value.key.bucket;
      response.status = 201;
      response.headers.push_back({"Location", "/types/" + escape(bucket.type) + "/buckets/" + escape(bucket.name) +
                                                  "/datatypes/" + escape(value.key.name)});
    }
    client.respond(response);
  };
  update_value(exchange->service(), std::move(wanted), answering<ShownValue>(exchange, answer));
}

Callback<ShownValue> answering_with_count(const ExchangePtr& exchange, const Response& otherwise) {
  return answering<ShownValue>(exchange, [otherwise](Exchange& client, const ShownValue& value) {
    Response response = value.reading ? typed_response("text/plain", std::to_string(value.reading->number)) : otherwise;
    client.respond(marked_if(value.partial, std::move(response)));
  });
}

void fetch_old_counter(const ExchangePtr& exchange) {
  Parameters parameters(exchange->request());
  const RequestOptions options = parameters.options();
  if (!parameters.status()) return exchange->fail(parameters.status().error());
  fetch_value(exchange->service(), exchange->request().key(), options,
              answering_with_count(exchange, text_response(404, "not found")));
}

void update_old_counter(const ExchangePtr& exchange) {
  const Request& request = exchange->request();
  const std::string_view body = request.body;
  std::string_view text = trimmed(body.substr(0, body.find_last_not_of("\r\n") + 1));
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  const std::optional<std::int64_t> amount = parse_integer<std::int64_t>(text);
  if (!amount) return exchange->fail({ErrorCode::invalid, "the body must be the 64-bit integer to add to the counter"});
  Parameters parameters(request);
  UpdateRequest wanted{.bucket = request.bucket(),
                       .key = request.capture("key"),
                       .edits = {{.field = {.kind = datatypes::Kind::counter}, .increment = *amount}},
                       .options = parameters.options(),
                       .return_value = parameters.flag("returnvalue").value_or(false)};
  if (!parameters.status()) return exchange->fail(parameters.status().error());
  update_value(exchange->service(), std::move(wanted), answering_with_count(exchange, {.status = 204}));
}

}  // namespace

void add_datatype_routes(Router& routes) {
  routes.add("GET", "/types/{type}/buckets/{bucket}/datatypes/{key}", Access::read, fetch, {.from_riak = true});
  routes.add("POST", "/types/{type}/buckets/{bucket}/datatypes/{key}", Access::write, update,
             {.any_body = true, .from_riak = true});
  routes.add("POST", "/types/{type}/buckets/{bucket}/datatypes", Access::write, update,
             {.any_body = true, .from_riak = true});
  routes.add("GET", "/buckets/{bucket}/counters/{key}", Access::read, fetch_old_counter, {.from_riak = true});
  routes.add("POST", "/buckets/{bucket}/counters/{key}", Access::write, update_old_counter,
             {.any_body = true, .from_riak = true});
}

}  // namespace kindred::http
