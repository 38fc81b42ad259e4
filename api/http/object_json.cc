#include "api/http/object_json.h"

#include "crdt/vtag.h"
#include "proto/base64.h"

namespace kindred::http {

void write_object(JsonWriter& out, const ShownObject& object) {
  if (!object.context.empty()) out.name("vclock").string(to_base64(object.context));
  if (!object.found()) return;
  write_list(out, "siblings", object.siblings, [&out](const Sibling& sibling) {
    out.name("vtag").string(vtag_of(sibling.dot));
    out.name("written").number(sibling.written.time_since_epoch().count());
    if (sibling.is_deleted()) {
      out.name("deleted").raw("true");
      return;
    }
    if (sibling.expires) out.name("expires").number(sibling.expires->time_since_epoch().count());
    write_description(out, sibling.content);
    write_bytes(out, "value", sibling.content.value);
  });
}

std::string row_json(const Row& row) {
  JsonWriter out;
  write_bytes(out.begin_object(), "key", row.key);
  if (!row.term.empty()) write_bytes(out, "term", row.term);
  write_object(out, row.object);
  return std::string(out.end_object().text());
}

}  // namespace kindred::http
