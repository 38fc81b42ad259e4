#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "delivery/courier.h"

namespace kindred {
struct ExtensionPoints;
}

namespace kindred::delivery {

// Makes a node take jobs and deliver them. With no destination it sets no timer and sends no message.
//
// Requests reach it through submit.h, admin.h and archive.h.
class Delivery {
 public:
  Delivery(const ExtensionPoints& node, const std::function<std::unique_ptr<Courier>(std::size_t shard)>& make_courier);
  ~Delivery();

 private:
  class PerShard;

  std::vector<std::unique_ptr<PerShard>> shards_;
};

}  // namespace kindred::delivery
