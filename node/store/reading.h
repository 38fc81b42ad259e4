#pragma once

#include "node/db/database.h"
#include "node/store/rows.h"
#include "node/store/store.h"

// What the files of this folder share for reading a store's rows.
namespace kindred {

// Runs `walk` off the loop, as Database::scan() does. It fails if the store is halted.
template <typename T>
Async<T> scan(Store& store, std::function<Result<T>(Cursor&)> walk) {
  return Async<T>([&store, walk = std::move(walk)](Callback<T> done) mutable {
    if (store.halted()) return done(*store.halted());
    store.database().scan<T>(std::move(walk), std::move(done));
  });
}

}  // namespace kindred
