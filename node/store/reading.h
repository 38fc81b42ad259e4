#pragma once

#include "node/db/database.h"
#include "node/store/rows.h"
#include "node/store/store.h"

// What the files of this folder share for reading a store's rows.
namespace kindred {

// Runs `walk` off the loop, as Database::scan() does. It fails if the store is halted. If the walk meets damaged
// entries, the store deals with them and the walk is run again.
Async<Ok> scan_rows(Store& store, std::function<Status(Cursor&)> walk);

template <typename T>
Async<T> scan(Store& store, std::function<Result<T>(Cursor&)> walk) {
  return Async<T>([&store, walk = std::move(walk)](Callback<T> done) {
    const auto result = std::make_shared<Result<T>>(Error{});
    scan_rows(store, [result, walk](Cursor& cursor) -> Status {
      *result = walk(cursor);
      return result->ok() ? Status(Ok{}) : result->error();
    }).then(on_success<Ok>(done, [result, done](Ok) { done(std::move(*result)); }));
  });
}

// The encoded object of the cursor's row, whose value is `value`. If its entry is damaged, its siblings are lost ones.
[[nodiscard]] std::string whole_object(Cursor& cursor, const ObjectValue& value);

}  // namespace kindred
