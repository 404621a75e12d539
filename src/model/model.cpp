#include "model/model.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "batch/assessment.hpp"
#include "batch/history.hpp"

namespace odx {
namespace {

constexpr size_t smallest_group = 5;

std::unique_ptr<const CalibratedDetector> fit_detector(const Model& model, size_t group,
                                                       const DetectorOptions& options,
                                                       const Model* frozen,
                                                       const Context& context) {
  const size_t rows = model.groups[group].rows.size();
  const size_t fewest = model.schema.by.empty() ? 2 : smallest_group;
  if (rows < fewest) {
    fail(Fault::data, "a fit needs at least ", fewest, " rows with values, but the table has ",
         rows);
  }
  ReferenceRows reference = reference_rows_of(model, model.groups[group]);
  const bool is_frozen =
      frozen != nullptr && group < frozen->groups.size() && frozen->groups[group].detector;
  reference.scaling =
      is_frozen ? frozen->groups[group].detector->reference().scaling
                : Scaling::fit(model.schema.features, *reference.values, options.scale, context);
  return CalibratedDetector::fit(std::move(reference), options, context);
}

// A subgroup that is too small for a fit goes without one, as long as some other has one.
void fit_subgroups(Model& model, const DetectorOptions& options, const Model* frozen,
                   Context& context) {
  std::vector<size_t> cells;
  cells.reserve(model.groups.size());
  for (const Group& group : model.groups) {
    cells.push_back(group.rows.size() * model.schema.features.size());
  }
  std::vector<std::string> causes(model.groups.size());
  for_each_job(context, "groups", cells, [&](size_t group, const Context& own) {
    try {
      model.groups[group].detector = fit_detector(model, group, options, frozen, own);
    } catch (const Error& error) {
      if (error.fault() != Fault::data && error.fault() != Fault::option) throw;
      causes[group] = error.what();
    }
  });
  size_t left_groups = 0;
  size_t left_rows = 0;
  for (const Group& group : model.groups) {
    if (group.detector) continue;
    ++left_groups;
    left_rows += group.rows.size();
  }
  const std::string by = quoted_list(model.schema.by);
  if (left_groups == model.groups.size()) {
    fail(Fault::data, "every group of ", by, " is too small to be fitted as a table of its own (",
         causes.empty() ? "the table has no row with a value in it" : causes.back(),
         "); use a column with fewer values for \"by\"");
  }
  if (left_groups > 0) {
    std::string note =
        concat("Too small to judge: ", counted(left_groups, "group"), " of ", by, " with ",
               counted(left_rows, "row"), " in all. Their status is insufficient_data.");
    auto& kept = model.schema.discreet_notes;
    if (std::find(kept.begin(), kept.end(), note) == kept.end()) kept.push_back(note);
    context.note(std::move(note));
  }
}

void require_line_method(const FitOptions& options) {
  const std::string_view method = options.detection.method->name;
  if (method == "auto" || method == "gmm") return;
  fail(Fault::option, "the method ", in_quotes(method),
       " compares whole rows, but this table has one line for each result; ",
       R"(leave out "method", or give a table with one row a visit)");
}

// Judges the training rows, for the threshold if a share of them is to be flagged, and the tally.
void settle_threshold(Model& model, const FitOptions& options, const Context& context) {
  PatientHistory& history = *model.history;
  const std::optional<double> share = options.detection.contamination;
  if (!share) history.alpha = model.schema.is_long() ? options.line_alpha : options.detection.alpha;
  history.threshold = share ? HUGE_VAL : -std::log(*history.alpha);
  history.training = judge_training_rows(model, context);
  const Batch batch{true, all_positions(model.rows.size()), model.rows};
  const std::vector<Verdict> verdicts = judge(model, batch, context);
  history.judged = count_if(verdicts, std::mem_fn(&Verdict::is_judged));
  if (history.judged == 0 && !options.cases) {
    fail(Fault::data, "no test can be judged: each has fewer than ", fewest_results,
         " results. To judge the lines as rows, give names_from = false");
  }
  history.flagged = count_if(verdicts, std::mem_fn(&Verdict::outlier));
  if (!share || history.judged == 0) return;
  const auto scores = filtered(mapped(verdicts, &Verdict::score), std::not_fn(is_missing));
  history.threshold = contamination_threshold(scores, *share);
  history.flagged = count_if(scores, [&](double score) { return score >= history.threshold; });
}

void fit_cases(Model& model, const FitOptions& options, const Model* frozen, const Pruning* pruning,
               Context& context) {
  std::optional<Measurement> measurement;
  if (frozen == nullptr) {
    measurement = Measurement::infer(model.cases(), options.columns.outcome_type(), context);
  } else if (frozen->estimator) {
    measurement = frozen->estimator->measurement();
  }
  const CaseBase* earlier = frozen != nullptr ? frozen->case_base.get() : nullptr;
  if (!measurement) {
    model.case_base =
        CaseBase::fit(model.cases(), *options.cases, options.detection, earlier, pruning, context);
    return;
  }
  // An empty list of codes says that the outcome has none.
  const auto codes = options.columns.missing.find(model.schema.outcome.value_or(""));
  const bool has_no_codes = codes != options.columns.missing.end() && codes->second.empty();
  model.estimator = Estimator::fit(model.cases(), *measurement, *options.cases, options.detection,
                                   earlier, !has_no_codes, context);
  model.case_base = model.estimator->case_base();
}

Model build(TrainingSet set, const FitOptions& options, const Model* frozen, const Pruning* pruning,
            Context& context);

Schema::Span span_of(const Array<double>& dates) {
  Schema::Span span{HUGE_VAL, -HUGE_VAL, true};
  for (const double date : dates) {
    if (is_missing(date)) continue;
    span = {std::min(span.first, date), std::max(span.last, date),
            span.has_whole_days && date == std::floor(date)};
  }
  return span;
}

Schema without_counts(Schema schema) {
  schema.filled_rows = 0;
  for (Source& source : schema.sources) source.missing = 0;
  for (Feature& feature : schema.features)
    std::fill(feature.counts.begin(), feature.counts.end(), 0);
  return schema;
}

std::shared_ptr<const Model> fit_visits(const Model& lines, FitOptions options, const Model* frozen,
                                        Context& context) {
  if (!lines.schema.id) {
    fail(Fault::option,
         "a case is a patient's visit, but nothing says whose each line is; give id");
  }
  const Model* earlier = frozen != nullptr ? frozen->of_visits.get() : nullptr;
  const std::vector<std::string> tests = earlier != nullptr
                                             ? mapped(earlier->schema.sources, &Source::name)
                                             : common_tests(lines.schema, lines.rows, lines.visits);
  const Table table = visit_table(lines.schema, lines.rows, lines.visits,
                                  all_positions(lines.visits.size()), tests, context);
  // Notes on reading this table would speak of columns that the user never gave.
  Context quiet = context;
  TrainingSet set = earlier != nullptr
                        ? extended(without_counts(earlier->schema), earlier->rows.take({}),
                                   read_new_table(earlier->schema, table, {true, true}, quiet))
                        : read_training_table(table, visit_options(lines.schema, table), quiet);
  if (earlier == nullptr) {
    context.note(concat("A case is one visit: there are ", table.rows, ", compared on ",
                        quoted_list(mapped(set.schema.features, &Feature::name)), "."));
  }
  options.history = History::none;
  options.sampled_from.reset();  // it counts lines
  return std::make_shared<const Model>(build(std::move(set), options, earlier, nullptr, context));
}

Model build(TrainingSet set, const FitOptions& options, const Model* frozen, const Pruning* pruning,
            Context& context) {
  Model model;
  model.options = options.json;
  model.sampled_from = options.sampled_from;
  model.schema = std::move(set.schema);
  model.rows = std::move(set.rows);
  arrange(model);
  if (model.schema.is_long()) {
    require_line_method(options);
  } else if (model.schema.by.empty()) {
    model.groups.front().detector = fit_detector(model, 0, options.detection, frozen, context);
  } else {
    fit_subgroups(model, options.detection, frozen, context);
  }
  model.history = PatientHistory::fit(model, options, context);
  if (model.history) settle_threshold(model, options, context);
  if (options.cases && model.schema.is_long()) {
    model.of_visits = fit_visits(model, options, frozen, context);
  } else if (options.cases) {
    fit_cases(model, options, frozen, pruning, context);
  }
  const bool is_estimated = (model.of_visits ? *model.of_visits : model).estimator != nullptr;
  for (Source& source : model.schema.sources) {
    if (is_estimated && source.name == model.schema.outcome)
      source.note = "named in the options; a measurement";
  }
  model.notes = frozen != nullptr ? frozen->notes : context.notes;
  model.retained = frozen != nullptr ? frozen->retained : 0;
  return model;
}

}  // namespace

void arrange(Model& model) {
  model.patients = Patients(model.rows.id);
  if (model.schema.time_is_date) model.schema.span = span_of(model.rows.times);
  if (model.schema.is_long() && model.schema.outcome)
    model.visits = Visits(model.rows, model.patients);
  model.groups.resize(model.schema.by.empty() ? 1 : model.schema.groups.size());
  if (model.schema.by.empty()) model.groups.front().rows.reserve(model.rows.size());
  model.place.assign(model.rows.size(), -1);
  for (uint32_t row = 0; row < model.rows.size(); ++row) {
    const int32_t group = group_of(model.rows, row);
    if (group < 0 || !has_cells(model.schema, (*model.rows.values)[row])) continue;
    Positions& members = model.groups[group].rows;
    model.place[row] = static_cast<int32_t>(members.size());
    members.push_back(row);
  }
}

ReferenceRows reference_rows_of(const Model& model, const Group& group) {
  const auto& patients = model.patients.by_row();
  if (group.rows.size() == model.rows.size()) return {model.rows.values, patients, {}};
  return {std::make_shared<const Matrix>(model.rows.values->take(group.rows)),
          patients.empty() ? patients : take(patients, group.rows),
          {}};
}

void require_wide(const Model& model, std::string_view verb) {
  if (!model.schema.is_long()) return;
  fail(Fault::option, verb, " needs a table with one row a visit, but this model was fitted on ",
       "one line for each result; use odx_score or odx_cells, or fit a wide table");
}

bool has_cells(const Schema& schema, const double* row) {
  for (size_t j = 0; j < schema.features.size(); ++j) {
    if (!is_missing(row[j]) && schema.features[j].weight > 0) return true;
  }
  return false;
}

FitOptions Model::fit_options() const {
  Options stored = Options::restore(options);
  stored.declare("odx_fit", declared_fit_options);
  FitOptions read = FitOptions::read(stored);
  if (read.cases.has_value() != schema.outcome.has_value()) {
    fail(Fault::model, "the model is damaged: its options do not agree with its columns");
  }
  return read;
}

Model fit(const Table& table, Options& options, Context& context) {
  const FitOptions read = FitOptions::read(options);
  return build(read_training_table(table, read.columns, context), read, nullptr, nullptr, context);
}

Model refit(const Model& frozen, TrainingSet set, Context& context, const Pruning* pruning) {
  return build(std::move(set), frozen.fit_options(), &frozen, pruning, context);
}

}  // namespace odx
