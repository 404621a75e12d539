#include "store/loaded_model.hpp"

#include <algorithm>

namespace odx_sql {

Identities::Identities(Core& core, const odx_model* model, const odx_table* rows)
    : table_(core.make<odx_table>(odx_identify, model, rows, "")),
      keys_(table_.get(), "key"),
      fingerprints_(table_.get(), "fingerprint") {}

std::vector<int64_t> Identities::rows_with_key(int64_t wanted) {
  if (rows_by_key_.empty()) {
    const size_t count = odx_table_row_count(table_.get());
    rows_by_key_.reserve(count);
    for (size_t row = 0; row < count; ++row) rows_by_key_.emplace_back(key(row), row);
    std::sort(rows_by_key_.begin(), rows_by_key_.end());
  }
  std::vector<int64_t> rows;
  auto at =
      std::lower_bound(rows_by_key_.begin(), rows_by_key_.end(), std::pair(wanted, int64_t{0}));
  for (; at != rows_by_key_.end() && at->first == wanted; ++at) rows.push_back(at->second);
  return rows;
}

LoadedModel::LoadedModel(Core& core, Owned<odx_model> model, std::optional<SourceName> fitted_on)
    : source(std::move(fitted_on)),
      summary(text_of(core.make<odx_buffer>(odx_describe, model.get()))),
      model_(std::move(model)) {
  rows = static_cast<size_t>(summary.integer("rows").value_or(0));
  fitted_rows = rows - std::min(rows, static_cast<size_t>(summary.integer("retained").value_or(0)));
  id = summary.text("id");
  needs_whole_patients = summary.json("whole_patients") == "true";
  inputs = summary.texts("inputs");
}

Identities& LoadedModel::identities(Core& core) {
  if (!identities_) identities_.emplace(core, get(), nullptr);
  return *identities_;
}

}  // namespace odx_sql
