#include "api/monitor/metrics.h"

#include <prometheus/text_serializer.h>

#include <algorithm>

namespace kindred {

prometheus::ClientMetric& Metrics::add(std::string_view name, std::string_view help, prometheus::MetricType type,
                                       Labels labels) {
  auto family = std::ranges::find(families_, name, &prometheus::MetricFamily::name);
  if (family == families_.end()) family = families_.insert(family, {std::string(name), std::string(help), type});
  return family->metric.emplace_back(prometheus::ClientMetric{.label = std::move(labels)});
}

void Metrics::histogram(std::string_view name, std::string_view help, const Histogram& samples,
                        std::span<const std::uint64_t> bounds, double per_unit, Labels labels) {
  auto& histogram = add(name, help, prometheus::MetricType::Histogram, std::move(labels)).histogram;
  histogram.sample_count = samples.count;
  histogram.sample_sum = static_cast<double>(samples.sum) / per_unit;
  for (const std::uint64_t bound : bounds) {
    histogram.bucket.push_back({samples.count_up_to(bound), static_cast<double>(bound) / per_unit});
  }
}

void Metrics::append(const Metrics& other) {
  families_.insert(families_.end(), other.families_.begin(), other.families_.end());
}

std::string Metrics::text() const { return prometheus::TextSerializer().Serialize(families_); }

}  // namespace kindred
