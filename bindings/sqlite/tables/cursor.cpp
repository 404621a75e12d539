#include "tables/cursor.hpp"

#include "input/arguments.hpp"

namespace odx_sql {
namespace {

// Most queries run once and should stay small; one that has run twice will likely run on.
constexpr size_t cells_kept_at_first = size_t{1} << 18U;
constexpr size_t cells_kept_under_a_join = size_t{1} << 25U;

}  // namespace

void Cursor::start(const Call& call, Filter filter) {
  page_ = nullptr;
  sought_.reset();
  match_ = std::move(filter.ids);
  next_page_ = 0;
  const bool is_repeated = answer_ && call == call_;
  most_kept_cells_ = is_repeated ? cells_kept_under_a_join : cells_kept_at_first;
  // An id or a row may be on any page, so each run would work out again all that was dropped.
  if (is_repeated && (match_ || filter.row != nullptr)) most_kept_cells_ = SIZE_MAX;
  if (!is_repeated || has_dropped_pages_) {
    kept_.clear();
    kept_cells_ = 0;
    has_dropped_pages_ = false;
    call_ = call;
    if (is_repeated) {
      answer_->rewind();
    } else {
      answer_.emplace(connection_, verb_, call_);
      answer_->add_rowid_tables(*rowid_tables_);
      const std::string arguments = json_of(std::vector{
          call.model.value_or(""), call.source.value_or(""), call.options.value_or("")});
      call_hash_ = std::to_string(std::hash<std::string>()(arguments)) + "/";
    }
  }

  if (filter.row != nullptr) {
    const std::optional<int64_t> rowid = only_equal_integer(filter.row);
    if (!rowid) return;
    if (answer_->can_seek()) {
      sought_ = answer_->seek(*rowid);
      if (sought_) enter(sought_.get());
      return;
    }
    // `row` is the first column of every result that has it.
    if (!match_) match_ = Match{0, {std::to_string(*rowid)}};
  }
  turn_page();
}

void Cursor::advance() {
  if (++at_ < count_) return;
  page_ = nullptr;
  if (!sought_) turn_page();
}

// Whether the page has a line to give.
bool Cursor::enter(Page* page) {
  if (match_) lines_ = page->lines_with(*match_);
  at_ = 0;
  count_ = match_ ? lines_.size() : page->size();
  if (count_ > 0) page_ = page;
  return count_ > 0;
}

void Cursor::turn_page() {
  while (Page* page = fetch_page()) {
    if (enter(page)) return;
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
