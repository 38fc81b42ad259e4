#pragma once

#include <memory>
#include <string>

#include "node/service/pages.h"

// How handlers of either protocol pass the service's answers on.
namespace kindred {

// What both protocols report, because clients turn features on by it.
inline constexpr std::string_view kRiakVersion = "3.2.0";

// A callback that fails the exchange, or gives the value to `answer`.
template <typename T, typename Exchange, typename Answer>
Callback<T> answering(std::shared_ptr<Exchange> exchange, Answer answer) {
  return [exchange = std::move(exchange), answer = std::move(answer)](Result<T> result) {
    if (!result) return exchange->fail(result.error());
    answer(*exchange, *std::move(result));
  };
}

// Sends the bytes that `render(page)` makes of each page, and fetches the next only when they have gone.
template <typename Exchange, typename Item, typename Render>
void send_pages(const std::shared_ptr<Exchange>& exchange, Pages<Item> pages, Render render) {
  pages([exchange, pages, render = std::move(render)](Result<Page<Item>> page) mutable {
    if (!page) return exchange->fail(page.error());
    const bool last = page->last;
    std::string bytes = render(*std::move(page));
    if (last) return exchange->finish(std::move(bytes));
    exchange->send(std::move(bytes), [exchange, pages, render] { send_pages(exchange, pages, render); });
  });
}

}  // namespace kindred
