#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>

namespace kindred {

// Immutable bytes that are passed by reference. Copies and parts keep the whole buffer alive, on any thread.
class SharedBytes {
 public:
  SharedBytes() = default;

  SharedBytes(std::string bytes) {  // NOLINT(google-explicit-constructor)
    auto owner = std::make_shared<const std::string>(std::move(bytes));
    bytes_ = *owner;
    owner_ = std::move(owner);
  }

  // `bytes` last for as long as `owner` does.
  SharedBytes(std::shared_ptr<const void> owner, std::string_view bytes) : owner_(std::move(owner)), bytes_(bytes) {}

  operator std::string_view() const { return bytes_; }  // NOLINT(google-explicit-constructor)
  [[nodiscard]] std::string_view view() const { return bytes_; }

  // `part` lies within these bytes.
  [[nodiscard]] SharedBytes share(std::string_view part) const { return {owner_, part}; }

 private:
  std::shared_ptr<const void> owner_;
  std::string_view bytes_;
};

}  // namespace kindred
