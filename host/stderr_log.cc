#include "host/stderr_log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "base/json.h"

namespace kindred {
namespace {

spdlog::level::level_enum spdlog_level(LogLevel level) {
  constexpr std::array kLevels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn, spdlog::level::err};
  return kLevels.at(static_cast<std::size_t>(level));
}

// A node's name needs no escaping.
constexpr const char* kJsonPattern = R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","node":"%n","level":"%l","message":%v})";
constexpr const char* kTextPattern = "%Y-%m-%dT%H:%M:%S.%eZ %n %l: %v";

class StderrLog final : public Log {
 public:
  StderrLog(const std::string& node_name, LogLevel threshold, LogFormat format)
      : logger_(node_name, std::make_shared<spdlog::sinks::stderr_sink_mt>()), format_(format) {
    logger_.set_pattern(format == LogFormat::json ? kJsonPattern : kTextPattern, spdlog::pattern_time_type::utc);
    logger_.set_level(spdlog_level(threshold));
  }

  void write(LogLevel level, std::string_view line) override {
    const std::string message = format_ == LogFormat::json ? Json(line).dump() : std::string(line);
    logger_.log(spdlog_level(level), spdlog::string_view_t(message));
  }

 private:
  spdlog::logger logger_;
  LogFormat format_;
};

}  // namespace

std::unique_ptr<Log> make_stderr_log(const std::string& node_name, LogLevel threshold, LogFormat format) {
  return std::make_unique<StderrLog>(node_name, threshold, format);
}

}  // namespace kindred
