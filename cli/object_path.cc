#include "cli/object_path.h"

namespace kindred {

std::vector<Option> bucket_options(std::vector<Option> others) {
  others.insert(others.begin(),
                {name_option("BUCKET", "The bucket"), name_option("--type", "The bucket's type", "default")});
  return others;
}

std::vector<Option> key_options(std::vector<Option> others) {
  others.insert(others.begin(), name_option("KEY", "The key"));
  return bucket_options(std::move(others));
}

std::string bucket_path(const Arguments& arguments) {
  return "/types/" + url_escape(arguments.text("--type")) + "/buckets/" + url_escape(arguments.text("BUCKET"));
}

std::string key_path(const Arguments& arguments) {
  return bucket_path(arguments) + "/keys/" + url_escape(arguments.text("KEY"));
}

bool key_was_absent(const HttpAnswer& answer) { return answer.status == 404 && answer.body == "not found\n"; }

}  // namespace kindred
