#include "tables/answer.hpp"

#include <numeric>
#include <utility>

namespace odx_sql {
namespace {

Wanted wanted_columns(const LoadedModel* model, const JsonObject& options) {
  if (model == nullptr) return {};
  Wanted wanted = model->inputs;
  if (options.json("truth").front() == '"') wanted.push_back(*options.text("truth"));
  return wanted;
}

}  // namespace

Answer::Answer(Connection& connection, const Verb& verb, const Call& call)
    : connection_(connection),
      verb_(verb),
      core_(connection.core()),
      source_(call.source),
      options_(call.options.value_or("")) {
  if (verb.takes_model()) {
    if (!call.model) throw Error(std::string(verb.name) + " needs a model's name, and not NULL");
    model_ = connection.model(*call.model);
    stored_.emplace(connection, model_);
  }
  if (source_) {
    input_.emplace(connection.db(), *source_, wanted_columns(model_.get(), options_));
  } else if (verb.reading == Reading::alone || verb.reading == Reading::sample) {
    throw Error(std::string(verb.name) + " needs the name of a table or view, and not NULL");
  }
  // The check of the batch takes a pass over the table, and shows only in the column `note`.
  const bool checks_batch =
      verb.reading == Reading::by_row && declared_name(verb.columns.back()) == "note";
  if (checks_batch && !call.reads_note && !options_.has("changed")) options_.set("changed", "[]");
  if ((verb.reading == Reading::by_row || verb.reading == Reading::sample) && !options_.has("rows"))
    cursor_ = open_cursor(options_);
}

Owned<odx_cursor> Answer::open_cursor(const JsonObject& options) {
  const odx_size_fn size = [](void* user, size_t* rows, size_t* columns) {
    Answer& self = *static_cast<Answer*>(user);
    *columns = self.input_->column_count();
    return self.core_.call_back([&] { *rows = self.input_->row_count(); });
  };
  const odx_scan_fn read = [](void* user, const odx_scan* asked, odx_table** part) {
    Answer& self = *static_cast<Answer*>(user);
    return self.core_.call_back([&] { *part = self.scan(*asked).release(); });
  };
  return core_.make<odx_cursor>(odx_cursor_new, model_->get(), verb_.call, options.dump().c_str(),
                                input_ ? size : nullptr, input_ ? read : nullptr, this);
}

Owned<odx_table> Answer::scan(const odx_scan& asked) {
  if (asked.is_aside == 0) return table_of(input_->read(asked));
  return Input(connection_.db(), *source_, model_->inputs).read(asked).into_table(builder_);
}

Owned<odx_table> Answer::table_of(Rows rows) {
  origin_ = {rows.keys, input_->has_rowids(), std::nullopt};
  const std::optional<std::string> id = model_ ? model_->id : options_.text("id");
  if (const InputColumn* ids = id ? rows.find(*id) : nullptr) origin_->ids = *ids;
  return rows.into_table(builder_);
}

void Answer::add_rowid_tables(RowidTables& tables) const {
  const bool is_of_new_rows = input_ && verb_.reading != Reading::queries;
  if (is_of_new_rows && input_->has_rowids()) tables["row"].insert(input_->source()->name);
  if (!model_ || !model_->source) return;
  tables["neighbour_row"].insert(*model_->source);
  if (!is_of_new_rows) tables["row"].insert(*model_->source);
}

void Answer::rewind() {
  odx_cursor_rewind(cursor_.get());
  at_end_ = false;
}

std::unique_ptr<Page> Answer::next() {
  if (cursor_) return page(core_.make<odx_table>(odx_cursor_next, cursor_.get()));
  return std::exchange(at_end_, true) ? nullptr : whole();
}

std::unique_ptr<Page> Answer::seek(int64_t rowid) {
  ++seeks_;
  if (input_) {
    Rows row = input_->row(rowid);
    if (row.size() == 0) return nullptr;
    if (needs_whole_patients()) return answer_chosen(std::move(row));
    return page(
        core_.make<odx_table>(odx_cursor_answer, cursor_.get(), table_of(std::move(row)).get()));
  }
  const std::vector<int64_t> positions = stored_->positions_of(rowid);
  if (positions.empty()) return nullptr;
  return run(nullptr, JsonObject(options_).set("rows", json_of(positions)));
}

std::unique_ptr<Page> Answer::whole() {
  JsonObject options = options_;
  if (!input_ || verb_.reading == Reading::queries) {
    stored_->turn_rows_into_positions(options);
    return run(input_ ? input_->all().into_table(core_).get() : nullptr, options);
  }
  if (verb_.reading != Reading::by_row) return run(table_of(input_->all(options)).get(), options);
  return answer_chosen(input_->chosen(options));
}

std::unique_ptr<Page> Answer::answer_chosen(Rows rows) {
  std::vector<int64_t> positions(rows.size());
  std::iota(positions.begin(), positions.end(), 0);
  if (needs_whole_patients()) {
    const std::vector<int64_t> rowids = rows.keys;
    rows = connection_.patients(builder_, *model_, *input_->source(), patients_)
               .index.whole_patients(builder_, input_->reader_with_rowids(), rows);
    for (size_t i = 0; i < rowids.size(); ++i) {
      positions[i] =
          std::lower_bound(rows.keys.begin(), rows.keys.end(), rowids[i]) - rows.keys.begin();
    }
  }
  const Owned<odx_cursor> cursor =
      open_cursor(JsonObject(options_).set("rows", json_of(positions)));
  return page(
      core_.make<odx_table>(odx_cursor_answer, cursor.get(), table_of(std::move(rows)).get()));
}

std::unique_ptr<Page> Answer::run(const odx_table* rows, const JsonObject& options) {
  const odx_model* model = model_ ? model_->get() : nullptr;
  return page(core_.make<odx_table>(verb_.call, model, rows, options.dump().c_str()));
}

// The notes of a call on one part would differ from part to part, so those are left out; such
// verbs note what matters on each row.
std::unique_ptr<Page> Answer::page(Owned<odx_table> result) {
  if (!result) return nullptr;
  std::string remarks;
  if (verb_.reading != Reading::by_row) {
    for (const std::string& note : core_.notes()) remarks += (remarks.empty() ? "" : " ") + note;
  }
  return std::make_unique<Page>(verb_, std::move(result), std::exchange(origin_, std::nullopt),
                                std::move(remarks), stored_ ? &*stored_ : nullptr);
}

}  // namespace odx_sql
