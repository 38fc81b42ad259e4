#pragma once

#include <functional>
#include <iterator>
#include <memory>
#include <string>
#include <vector>

#include "base/result.h"

namespace kindred {

// It may be empty and still not be the last.
template <typename Item>
struct Page {
  std::vector<Item> items;
  bool last = true;
  std::string continuation;  // On the last page of a query that stopped at its limit.
  bool partial = false;      // Items of this page or an earlier one may have been lost.
};

// A long answer. Each call fetches one page, and nothing runs between calls, so a consumer that is slow or gone costs
// nothing. Call again only after a page that is not the last. A failure ends it.
template <typename Item>
using Pages = std::function<void(Callback<Page<Item>>)>;

// The same pages, each item of which `convert(item, out)` turns into any number of others.
template <typename Out, typename In, typename Convert>
Pages<Out> converted(Pages<In> pages, Convert convert) {
  return [pages = std::move(pages), convert](Callback<Page<Out>> done) {
    pages([convert, done = std::move(done)](Result<Page<In>> page) {
      if (!page) return done(page.error());
      Page<Out> out{.last = page->last, .continuation = std::move(page->continuation), .partial = page->partial};
      for (In& item : page->items) convert(std::move(item), out.items);
      done(std::move(out));
    });
  };
}

// Gives `use` one page after another. It asks for the next by calling `next`, or stops them by passing that an error.
template <typename Item>
void for_each_page(Pages<Item> pages, std::function<void(Page<Item> page, Callback<Ok> next)> use, Callback<Ok> done) {
  pages([pages, use = std::move(use), done = std::move(done)](Result<Page<Item>> page) {
    if (!page) return done(page.error());
    const bool last = page->last;
    use(*std::move(page), [=](Status used) { used && !last ? for_each_page(pages, use, done) : done(used); });
  });
}

// The most that a reply may hold if it has to be built whole.
inline constexpr std::size_t kLargestWholeReply = std::size_t{64} << 20;

// All the pages as one.
template <typename Item>
void gather_pages(Pages<Item> pages, Callback<Page<Item>> done) {
  struct Gathered {
    Page<Item> all;
    std::size_t bytes = 0;
  };
  const auto so_far = std::make_shared<Gathered>();
  const auto add = [so_far](Page<Item> page, const Callback<Ok>& next) {
    for (const Item& item : page.items) so_far->bytes += sizeof(Item) + item.size();
    std::move(page.items.begin(), page.items.end(), std::back_inserter(so_far->all.items));
    so_far->all.partial = page.partial;
    so_far->all.continuation = std::move(page.continuation);
    if (so_far->bytes <= kLargestWholeReply) return next(Ok{});
    next(Error{ErrorCode::too_large, "the answer is too large for one reply; ask for it as a stream, or in pages"});
  };
  for_each_page<Item>(std::move(pages), add, [so_far, done = std::move(done)](Status ended) {
    ended ? done(std::move(so_far->all)) : done(ended.error());
  });
}

}  // namespace kindred
