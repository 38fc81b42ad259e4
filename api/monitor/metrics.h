#pragma once

#include <prometheus/metric_family.h>

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/histogram.h"

namespace kindred {

// The figures of one scrape. Those with the same name must differ in their labels, and the first one's help counts.
class Metrics {
 public:
  using Labels = std::vector<prometheus::ClientMetric::Label>;

  template <typename Number>
  void counter(std::string_view name, std::string_view help, Number value, Labels labels = {}) {
    add(name, help, prometheus::MetricType::Counter, std::move(labels)).counter.value = static_cast<double>(value);
  }

  template <typename Number>
  void gauge(std::string_view name, std::string_view help, Number value, Labels labels = {}) {
    add(name, help, prometheus::MetricType::Gauge, std::move(labels)).gauge.value = static_cast<double>(value);
  }

  // `bounds` are as the samples are, and both are divided by `per_unit`: a million turns microseconds into seconds.
  void histogram(std::string_view name, std::string_view help, const Histogram& samples,
                 std::span<const std::uint64_t> bounds, double per_unit, Labels labels = {});

  // The two must have no name in common.
  void append(const Metrics& other);

  // In Prometheus's text format.
  [[nodiscard]] std::string text() const;

 private:
  prometheus::ClientMetric& add(std::string_view name, std::string_view help, prometheus::MetricType type,
                                Labels labels);

  std::vector<prometheus::MetricFamily> families_;
};

}  // namespace kindred
