#include "cursor.hpp"

#include "arguments.hpp"

namespace odx_sql {
namespace {

// Most queries run once and should stay small; one that has run twice will likely run on.
constexpr size_t cells_kept_at_first = size_t{1} << 18U;
constexpr size_t cells_kept_under_a_join = size_t{1} << 25U;

}  // namespace

void Cursor::start(const Call& call, const std::optional<Filter>& filter) {
  page_ = nullptr;
  sought_.reset();
  match_.reset();
  next_page_ = 0;
  const bool is_repeated = answer_ && call == call_;
  most_kept_cells_ = is_repeated ? cells_kept_under_a_join : cells_kept_at_first;
  if (!is_repeated || has_dropped_pages_) {
    kept_.clear();
    kept_cells_ = 0;
    has_dropped_pages_ = false;
    call_ = call;
    if (is_repeated) {
      answer_->rewind();
    } else {
      answer_.emplace(connection_, verb_, call_);
    }
  }

  if (filter && filter->is_row && answer_->can_seek()) {
    if (const auto rowid = integer_of(filter->value)) sought_ = answer_->seek(*rowid);
    at_ = 0;
    count_ = sought_ ? sought_->size() : 0;
    if (count_ > 0) page_ = sought_.get();
    return;
  }
  if (filter) match_ = Match{filter->column, cell_of(filter->value).loose_hash()};
  turn_page();
}

void Cursor::advance() {
  if (++at_ < count_) return;
  page_ = nullptr;
  if (!sought_) turn_page();
}

void Cursor::turn_page() {
  at_ = 0;
  while (Page* page = fetch_page()) {
    if (match_) lines_ = page->lines_like(match_->column, match_->hash);
    count_ = match_ ? lines_.size() : page->size();
    if (count_ == 0) continue;
    page_ = page;
    return;
  }
}

Page* Cursor::fetch_page() {
  if (next_page_ == kept_.size()) {
    const bool has_room = !has_dropped_pages_ && kept_cells_ <= most_kept_cells_;
    if (!has_room && answer_->has_more()) {
      kept_.clear();
      next_page_ = 0;
      has_dropped_pages_ = true;
    }
    std::unique_ptr<Page> page = answer_->next();
    if (!page) return nullptr;
    kept_cells_ += page->cells();
    kept_.push_back(std::move(page));
  }
  return kept_[next_page_++].get();
}

}  // namespace odx_sql
