#include "api/chat/shape.h"

#include <algorithm>

namespace kindred::chat_api {
namespace {

template <typename Member, typename Value>
Field with(Field field, Member Field::*member, Value value) {
  field.*member = std::move(value);
  return field;
}

}  // namespace

Field Field::required() const { return present().not_empty(); }
Field Field::present() const { return with(*this, &Field::is_required, true); }
Field Field::not_empty() const { return with(*this, &Field::may_be_empty, false); }
Field Field::list() const { return with(*this, &Field::is_list, true); }
Field Field::wrapped_list() const { return with(list(), &Field::is_wrapped, true); }
Field Field::or_text() const { return with(*this, &Field::may_be_text, true); }
Field Field::up_to(std::size_t bytes) const { return with(*this, &Field::longest, bytes); }
Field Field::checked_by(Check function) const { return with(*this, &Field::check, function); }

Field Field::between(std::int64_t low, std::int64_t high) const {
  return with(with(*this, &Field::least, low), &Field::most, high);
}

Field Field::one_of(std::span<const std::string_view> choices) const {
  return with(*this, &Field::words, std::vector(choices.begin(), choices.end()));
}

Field Field::holding(std::string_view kind_of_document) const {
  return with(required(), &Field::document_kind, kind_of_document);
}

Field Field::blamed(ErrorCode code) const {
  Field field = *this;
  field.blamed_for.push_back(code);
  return field;
}

Field text(int number, std::string_view name, std::string_view about) {
  return {number, name, Field::Kind::text, about};
}

Field timestamp(int number, std::string_view name, std::string_view about) {
  return with(text(number, name, about), &Field::is_time, true);
}

Field integer(int number, std::string_view name, std::string_view about) {
  return {number, name, Field::Kind::integer, about};
}

Field flag(int number, std::string_view name, std::string_view about) {
  return {number, name, Field::Kind::flag, about};
}

Field object(int number, std::string_view name, const Shape& shape, std::string_view about) {
  return {number, name, Field::Kind::object, about, &shape};
}

Fields operator+(Fields first, const Fields& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

const Field* field_named(const Fields& fields, std::string_view name) {
  const auto found = std::ranges::find(fields, name, &Field::name);
  return found != fields.end() ? &*found : nullptr;
}

}  // namespace kindred::chat_api
