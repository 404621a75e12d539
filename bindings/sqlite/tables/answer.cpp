#include "tables/answer.hpp"

#include <algorithm>

#include "input/arguments.hpp"

namespace odx_sql {
namespace {

// Parts start small, for the sake of LIMIT, and grow until one holds this many cells, in and out.
constexpr size_t first_part_rows = 64;
constexpr size_t most_part_cells = size_t{1} << 21U;

size_t next_part_size(size_t rows, size_t cells) {
  const size_t cells_per_row = cells / std::max<size_t>(rows, 1) + 1;
  return std::max<size_t>(1, std::min(rows * 16, most_part_cells / cells_per_row));
}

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
      options_(connection.db(), call.options.value_or("")) {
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
  if (!call.reads_note) changed_.emplace();
  rewind();
}

void Answer::add_rowid_tables(RowidTables& tables) const {
  const bool is_of_new_rows = input_ && verb_.reading != Reading::queries;
  if (is_of_new_rows && input_->has_rowids()) tables["row"].insert(input_->source()->name);
  if (!model_ || !model_->source) return;
  tables["neighbour_row"].insert(*model_->source);
  if (!is_of_new_rows) tables["row"].insert(*model_->source);
}

bool Answer::is_in_parts() const {
  return verb_.reading == Reading::by_row && !options_.has("rows") && !options_.has("id");
}

void Answer::rewind() {
  if (input_) input_->rewind();
  done_ = 0;
  part_size_ = first_part_rows;
  at_end_ = false;
}

std::unique_ptr<Page> Answer::next() {
  if (at_end_) return nullptr;
  if (is_in_parts()) return next_part();
  at_end_ = true;
  return whole();
}

std::unique_ptr<Page> Answer::next_part() {
  std::unique_ptr<Page> part;
  size_t rows = 0;
  size_t input_cells = 0;
  if (input_) {
    Rows read = input_->next(part_size_);
    rows = read.size();
    input_cells = read.bytes() / sizeof(double);
    // An empty table still goes to the core once, to have its columns and the options checked.
    if (rows > 0 || (done_ == 0 && !read.columns.empty())) {
      part = of_new_rows(std::move(read), options_);
    }
  } else if (done_ < model_->rows) {
    rows = std::min(part_size_, model_->rows - done_);
    part = of_training_rows(JsonObject(options_).set("rows", json_range(done_, done_ + rows)));
  }
  at_end_ = rows < part_size_;
  done_ += rows;
  if (part) part_size_ = next_part_size(rows, part->cells() + input_cells);
  return part;
}

std::unique_ptr<Page> Answer::seek(int64_t rowid) {
  if (input_) {
    Rows row = input_->row(rowid);
    return row.size() == 0 ? nullptr : of_new_rows(std::move(row), options_);
  }
  const std::vector<int64_t> positions = stored_->positions_of(rowid);
  if (positions.empty()) return nullptr;
  return of_training_rows(JsonObject(options_).set("rows", json_of(positions)));
}

std::unique_ptr<Page> Answer::whole() {
  JsonObject options = options_;
  if (!input_ || verb_.reading == Reading::queries) {
    stored_->turn_rows_into_positions(options);
    if (!input_) return of_training_rows(options);
    return page(run(input_->all().into_table(core_).get(), options), std::nullopt);
  }
  if (verb_.reading == Reading::sample) {
    Input::Sample sample = input_->sample();
    const std::string remark = sample.rows.size() == sample.of
                                   ? ""
                                   : "judged on a random " + std::to_string(sample.rows.size()) +
                                         " of the " + std::to_string(sample.of) + " rows";
    return page(run(sample.rows.into_table(core_).get(), options), std::nullopt, remark);
  }
  Rows rows =
      verb_.reading == Reading::by_row ? input_->chosen(options, model_->id) : input_->all(options);
  return of_new_rows(std::move(rows), std::move(options));
}

std::unique_ptr<Page> Answer::of_training_rows(const JsonObject& options) {
  return page(run(nullptr, options), std::nullopt);
}

std::unique_ptr<Page> Answer::of_new_rows(Rows rows, JsonObject options) {
  Origin origin{rows.keys, input_->has_rowids(), std::nullopt};
  const std::optional<std::string> id = model_ ? model_->id : options.text("id");
  if (const InputColumn* ids = id ? rows.find(*id) : nullptr) origin.ids = *ids;
  const Owned<odx_table> table = rows.into_table(core_);
  return page(run_on_part(table.get(), std::move(options)), std::move(origin));
}

Owned<odx_table> Answer::run(const odx_table* rows, const JsonObject& options) {
  const odx_model* model = model_ ? model_->get() : nullptr;
  return core_.make<odx_table>(verb_.call, model, rows, options.dump().c_str());
}

// Whether the batch has changed since the fit is a fact about the whole table, so a row has the
// same note in any part and alone. It takes a pass over the table, made only if a row needs it.
Owned<odx_table> Answer::run_on_part(const odx_table* rows, JsonObject options) {
  if (verb_.has_alarms == nullptr || options.has("changed")) return run(rows, options);
  if (changed_) return run(rows, options.set("changed", json_of(*changed_)));
  Owned<odx_table> result = run(rows, options.set("changed", "[]"));
  if (!verb_.has_alarms(result.get())) return result;
  changed_ = changed_columns();
  if (changed_->empty()) return result;
  return run(rows, options.set("changed", json_of(*changed_)));
}

std::vector<std::string> Answer::changed_columns() {
  Input again(connection_.db(), *source_, model_->inputs);
  const Owned<odx_table> sample = again.sample().rows.into_table(core_);
  JsonObject options(connection_.db());
  options.set("threads", std::string(options_.json("threads")));
  const auto problems =
      core_.make<odx_table>(odx_check, model_->get(), sample.get(), options.dump().c_str());
  const ResultColumn names(problems.get(), "name");
  std::vector<std::string> changed(odx_table_row_count(problems.get()));
  for (size_t i = 0; i < changed.size(); ++i) changed[i] = names[i].bytes;
  return changed;
}

// The notes of a call on one part would differ from part to part, so those are left out; such
// verbs note what matters on each row.
std::unique_ptr<Page> Answer::page(Owned<odx_table> result, std::optional<Origin> origin,
                                   const std::string& remark) {
  std::string remarks = remark;
  if (verb_.reading != Reading::by_row) {
    for (const std::string& note : core_.notes()) remarks += (remarks.empty() ? "" : " ") + note;
  }
  return std::make_unique<Page>(verb_, std::move(result), std::move(origin), std::move(remarks),
                                stored_ ? &*stored_ : nullptr);
}

}  // namespace odx_sql
