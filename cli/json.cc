#include "cli/json.h"

#include <fmt/core.h>
#include <rapidjson/document.h>
#include <rapidjson/error/en.h>
#include <rapidjson/prettywriter.h>
#include <rapidjson/stringbuffer.h>

namespace kindred {

struct Json::Value {
  std::shared_ptr<const rapidjson::Document> document;
  const rapidjson::Value* part = nullptr;
};

Result<Json> Json::parse(std::string_view text) {
  auto document = std::make_shared<rapidjson::Document>();
  document->Parse<rapidjson::kParseIterativeFlag>(text.data(), text.size());
  if (document->HasParseError()) {
    return Error{ErrorCode::invalid, fmt::format("not JSON at byte {}: {}", document->GetErrorOffset(),
                                                 rapidjson::GetParseError_En(document->GetParseError()))};
  }
  return Json(std::make_shared<Value>(Value{document, document.get()}));
}

Json::operator bool() const { return value_ && !value_->part->IsNull(); }

Json Json::operator[](std::string_view member) const {
  if (!value_ || !value_->part->IsObject()) return {};
  const auto found = value_->part->FindMember(rapidjson::Value(rapidjson::StringRef(member.data(), member.size())));
  if (found == value_->part->MemberEnd()) return {};
  return Json(std::make_shared<Value>(Value{value_->document, &found->value}));
}

std::vector<Json> Json::items() const {
  std::vector<Json> items;
  if (!value_ || !value_->part->IsArray()) return items;
  for (const rapidjson::Value& item : value_->part->GetArray()) {
    items.push_back(Json(std::make_shared<Value>(Value{value_->document, &item})));
  }
  return items;
}

std::string Json::text() const {
  if (!value_ || !value_->part->IsString()) return {};
  return {value_->part->GetString(), value_->part->GetStringLength()};
}

std::uint64_t Json::count() const { return value_ && value_->part->IsUint64() ? value_->part->GetUint64() : 0; }
double Json::number() const { return value_ && value_->part->IsNumber() ? value_->part->GetDouble() : 0; }
bool Json::is_true() const { return value_ && value_->part->IsTrue(); }

std::string Json::pretty() const {
  if (!value_) return "null";
  rapidjson::StringBuffer buffer;
  rapidjson::PrettyWriter<rapidjson::StringBuffer> writer(buffer);
  writer.SetIndent(' ', 2);
  value_->part->Accept(writer);
  return {buffer.GetString(), buffer.GetSize()};
}

}  // namespace kindred
