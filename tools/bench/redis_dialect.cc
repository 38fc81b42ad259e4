#include <charconv>

#include "tools/bench/dialect.h"

namespace kindred {
namespace {

constexpr std::size_t kReadSize = 64 << 10;

void append_command(std::string& out, std::initializer_list<std::string_view> words) {
  out.append("*").append(std::to_string(words.size())).append("\r\n");
  for (const std::string_view word : words) {
    out.append("$").append(std::to_string(word.size())).append("\r\n").append(word).append("\r\n");
  }
}

class RedisDialect final : public WireDialect {
 public:
  explicit RedisDialect(std::string key_prefix) : key_prefix_(std::move(key_prefix)) {}

  void append_read(std::string& out, const std::string& key) override {
    append_command(out, {"GET", key_prefix_ + key});
    replies_due_ = 1;
  }

  void append_write(std::string& out, const std::string& key, std::string_view value) override {
    append_command(out, {"SET", key_prefix_ + key, value});
    append_command(out, {"WAIT", "1", "0"});
    replies_due_ = 2;
  }

  Result<Reply> receive(client::Connection& connection) override {
    if (buffer_.size() < filled_ + kReadSize) buffer_.resize(filled_ + kReadSize);
    const Result<std::size_t> bytes = connection.read_ready(std::span(buffer_).subspan(filled_));
    if (!bytes) return bytes.error();
    filled_ += *bytes;
    std::string_view rest(buffer_.data(), filled_);
    Reply outcome{Reply::Kind::done};
    for (int i = 0; i < replies_due_; ++i) {
      const std::size_t line_end = rest.find("\r\n");
      if (line_end == std::string_view::npos) return Reply{};
      const std::string_view line = rest.substr(0, line_end);
      std::size_t length = line_end + 2;
      if (line.starts_with('-')) {
        outcome = {Reply::Kind::refused, std::string(line.substr(1))};
      } else if (line == "$-1") {
        outcome = {Reply::Kind::not_found};
      } else if (line.starts_with('$')) {
        std::uint32_t value_size = 0;
        std::from_chars(line.begin() + 1, line.end(), value_size);
        length += std::size_t{value_size} + 2;
      }
      if (rest.size() < length) return Reply{};
      rest.remove_prefix(length);
    }
    filled_ = 0;
    return outcome;
  }

 private:
  std::string key_prefix_;
  std::string buffer_;
  std::size_t filled_ = 0;
  int replies_due_ = 0;
};

}  // namespace

std::unique_ptr<WireDialect> make_redis_dialect(const std::string& key_prefix) {
  return std::make_unique<RedisDialect>(key_prefix);
}

}  // namespace kindred
