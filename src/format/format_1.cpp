// The reader of format 1, which release 0.1.0 wrote. Only this file knows those bytes. It fills the
// present types by their members' names, so a new member keeps its initial value and needs no
// change here. Figures that are fitted again are passed over by their shape alone.
#include <algorithm>
#include <array>
#include <tuple>

#include "base/error.hpp"
#include "base/row_slots.hpp"
#include "detectors/neighbour_parts.hpp"
#include "format/stored_model.hpp"

namespace odx {

struct Format1 {
  using In = ValueReader<Format1>;

  // ---- Values that are kept ----

  // Runs the checks of a type's `fields`, and reads nothing.
  struct Checks {
    template <class... Values>
    void operator()(const Values&... /*values*/) const {}
    static void require(bool holds) { require_intact(holds); }
  };
  template <class T>
  static void read(T& value, In& in) {
    fill(value, in);
    if constexpr (!std::is_enum_v<T>) {
      Checks checks;
      T::fields(value, checks);
    }
  }

  template <class Enum>
  static Enum one_of(std::initializer_list<Enum> values, In& in, size_t first = 0) {
    uint8_t byte = 0;
    in(byte);
    require_intact(byte - first < values.size());
    return values.begin()[byte - first];
  }
  static void fill(Role& role, In& in) {
    role = one_of({Role::numeric, Role::categorical, Role::id, Role::outcome, Role::effect,
                   Role::by, Role::ignored},
                  in);
  }
  static void fill(ColumnType& type, In& in) {
    type = one_of({ColumnType::real, ColumnType::integer, ColumnType::boolean, ColumnType::text,
                   ColumnType::category, ColumnType::date},
                  in, 1);
  }
  static void fill(Mark& mark, In& in) {
    mark = one_of({Mark::unknown, Mark::decimal, Mark::thousands}, in);
  }
  static void fill(DateOrder& order, In& in) {
    order = one_of(
        {DateOrder::none, DateOrder::unknown, DateOrder::day_first, DateOrder::month_first}, in);
  }
  static void fill(Metric& metric, In& in) {
    metric = one_of({Metric::euclidean, Metric::manhattan}, in);
  }
  static void fill(Aggregate& aggregate, In& in) {
    aggregate = one_of({Aggregate::mean, Aggregate::largest, Aggregate::median}, in);
  }

  static void fill(Matrix& x, In& in) { in(x.rows_, x.columns_, x.cells_); }
  static void fill(Strings& x, In& in) { in(x.bytes_, x.ends_); }
  static void fill(Column& x, In& in) {
    in(x.name, x.type, x.reals, x.integers, x.codes, x.labels);
  }
  static void fill(Categories& x, In& in) {
    in(x.labels, x.type);
    x.is_format_1 = true;
  }
  static void fill(CellRules& x, In& in) {
    in(x.missing_numbers, x.missing_keys, x.point, x.comma, x.unit, x.dates, x.is_time, x.is_flag);
    x.is_format_1 = true;
    x.first_year = posix_first_year;
  }
  static void fill(Source& x, In& in) {
    in(x.name, x.heading, x.occurrence, x.role, x.note, x.missing, x.rules, x.constant);
  }
  static void fill(Feature& x, In& in) {
    in(x.name, x.categorical, x.is_date, x.weight, x.categories, x.low, x.typical, x.high, x.source,
       x.landmarks, x.counts, x.mean_size, x.tied_share);
  }
  static void fill(Grouping& x, In& in) { in(x.source, x.categories); }
  static void fill(Schema& x, In& in) {
    in(x.features, x.id, x.outcome, x.effect, x.by, x.outcomes, x.groups, x.discreet_notes,
       x.sources, x.filled_rows, x.groupings, x.group_codes);
  }
  static void fill(Rows& x, In& in) {
    in(x.values, x.unseen, x.id, x.group, x.outcome, x.unseen_outcomes, x.effect, x.notes, x.keys);
  }
  static void fill(FeatureScale& x, In& in) {
    in(x.categorical, x.flag, x.centre, x.unit, x.weight, x.median, x.spread);
  }
  static void fill(Scaling& x, In& in) { in(x.features); }
  static void fill(Sufficiency& x, In& in) {
    in(x.least_.all, x.least_.numeric, x.least_.measured);
  }
  static void fill(Calibration& x, In& in) {
    in(x.scores_, x.surprises_, x.bend_, x.tail_unit_, x.tail_rows_);
  }
  static void fill(Warp& x, In& in) {
    in(x.feature, x.knots, x.heights, x.mismatch, x.fill, x.gap);
  }
  static void fill(CaseMeasure& x, In& in) { in(x.metric, x.scaling, x.warps, x.falloff); }
  static void fill(VoteRule& x, In& in) { in(x.k, x.sharpness); }
  static void fill(BlindSpot& x, In& in) { in(x.feature, x.outcome); }

  // ---- Figures that are passed over ----

  template <class... Parts>
  static void read(std::tuple<Parts...>& parts, In& in) {
    std::apply(in, parts);
  }
  template <class Part, size_t count>
  static void read(std::array<Part, count>& parts, In& in) {
    std::apply(in, parts);
  }
  template <class... Parts>
  static void pass(In& in) {
    std::tuple<Parts...> parts;
    in(parts);
  }

  template <class... Parts>
  using List = std::vector<std::tuple<Parts...>>;
  template <size_t count>
  using Figures = std::array<double, count>;
  using Reals = std::vector<double>;
  using Indices = std::vector<uint32_t>;
  using OldMatrix = std::tuple<uint64_t, uint64_t, Reals>;
  using OldCalibration = std::tuple<Reals, Reals, Figures<3>>;
  using OldVerdicts = std::tuple<Figures<3>, OldCalibration, std::optional<double>, double, Reals,
                                 Indices, OldMatrix, uint64_t, uint64_t>;
  using OldViewCalibration = std::tuple<std::vector<uint64_t>, List<OldCalibration>>;
  using OldCoreView = std::tuple<Indices, uint8_t, uint64_t, Indices>;
  using OldMixture = std::tuple<List<Reals, OldMatrix, Figures<3>>, OldMatrix>;
  using OldBlocks = List<Indices, List<Figures<11>, bool, bool>, OldMixture>;
  using OldCategories = List<uint32_t, Reals, uint32_t, Reals, OldMatrix, Reals, Indices>;
  using OldCellView = std::tuple<Indices, OldBlocks, OldCategories, List<Figures<3>>, Reals, Reals>;
  using OldLeastSquares =
      std::tuple<List<uint32_t, int32_t, uint32_t, double>, OldMatrix, OldMatrix>;

  // ---- The model ----

  Format1(FrameReader& frames, Context& call) : in(frames), context(call) {
    in(model.options, model.notes, model.retained, model.schema, model.rows);
    require_intact(are_sound(model.schema, model.rows));
    arrange(model);
    for (Group& group : model.groups) {
      bool has_detector = false;
      in(has_detector);
      if (has_detector) read_detector(group);
    }
    require_intact(!method.empty());
    if (model.schema.outcome) read_case_base();
    require_intact(frames.is_at_end());
  }

  void read_detector(Group& group) {
    auto kept = std::make_unique<CalibratedDetector>();
    ReferenceRows& reference = kept->reference_ = reference_rows_of(model, group);
    in(method, reference.scaling);
    require_intact(reference.size() >= 2 && reference.scaling.suits(model.schema.features));
    for (size_t j = 0; j < reference.width(); ++j) {
      reference.scaling.features[j].is_date = model.schema.features[j].is_date;
    }
    if (method == "auto") {
      pass<OldVerdicts, OldCoreView, OldCellView, OldViewCalibration, OldViewCalibration>(in);
    } else if (method == "gmm") {
      pass<OldVerdicts, OldCellView, OldViewCalibration>(in);
    } else {
      Cutoffs cutoffs;
      in(kept->sufficiency_, kept->calibration_, kept->alpha_, kept->threshold_, kept->scores_,
         kept->leading_, cutoffs, kept->tally_.judged, kept->tally_.flagged);
      kept->restore(model.schema.features, std::move(cutoffs));
      kept->detector_ = read_neighbour_detector(reference);
      for (const Method* known : all_methods()) {
        if (method == known->name) kept->method_ = known;
      }
    }
    if (kept->detector_) {
      group.detector = std::move(kept);
    } else {
      unfitted.emplace_back(&group, std::move(reference));
    }
  }

  // Null for a `lof` of repeated rows and few distinct ones, whose scores missed a far row.
  std::unique_ptr<Detector> read_neighbour_detector(const ReferenceRows& reference) {
    Metric metric{};
    size_t k = 0;
    in(metric, k);
    if (method == "knn") {
      Aggregate aggregate{};
      in(aggregate);
      return restore_knn(reference, metric, k, aggregate);
    }
    if (method == "db") {
      double radius = 0;
      in(radius);
      return restore_db(reference, metric, k, radius);
    }
    require_intact(method == "lof");
    Array<double> reach;
    Array<double> sparseness;
    in(reach, sparseness);
    auto lof = restore_lof(reference, metric, k, std::move(reach), std::move(sparseness), false);
    const Positions firsts = earliest_equal_rows(lof->index()->points());
    size_t points = 0;
    for (size_t row = 0; row < firsts.size(); ++row) points += firsts[row] == row ? 1 : 0;
    return points < firsts.size() && points <= 2 * k ? nullptr : std::move(lof);
  }

  // Keeps what was learned and tuned. The classifier's other figures follow from that.
  void read_case_base() {
    base = std::make_shared<CaseBase>();
    Positions rows;
    Scaling scaling;
    in(classifier, rows, scaling);
    pass<OldMatrix, OldMatrix, Indices, double>(in);  // fences, ranks of classes, least weight
    in(base->tuned_on_, curve_shares, curve_chances, base->blind_spots_, base->spare_features_,
       base->is_pruned_, measure);
    require_intact(curve_shares.size() == curve_chances.size());
    require_intact(measure.suits(model.schema.features));
    if (classifier == "distance") {
      in(vote);
      pass<Reals>(in);
    } else if (classifier == "bayes") {
      pass<bool>(in);
    } else {
      require_intact(classifier == "regression");
      pass<OldLeastSquares, Indices, double>(in);
    }
    base->restore_precedents(model.cases(), std::move(rows), std::move(scaling));
  }

  // Format 1 stored only the options that were given. Its auto is replaced, and has the new one's
  // k.
  void add_defaults() {
    require_intact(model.options.size() >= 2);
    const int usual_k = method == "auto" ? 24 : method == "lof" ? 20 : 5;
    model.options = concat(
        R"({"defaults":{"aggregate":"mean","alpha":0.01,"classifier":"distance",)",
        R"("density":"robust","drop_outliers":false,"floor":0.25,"history":"none",)",
        R"("method":"auto",)", R"("metric":"euclidean","rule":"map","scale":"robust","usual_k":)",
        usual_k, "}", model.options == "{}" ? "" : ",", model.options.substr(1));
  }

  void fit_again() {
    const FitOptions options = model.fit_options();
    const auto cells =
        mapped(unfitted, [](const auto& job) { return job.second.size() * job.second.width(); });
    for_each_job(context, "groups", cells, [&](size_t job, const Context& own) {
      auto& [group, reference] = unfitted[job];
      group->detector = CalibratedDetector::fit(std::move(reference), options.detection, own);
    });
    if (!unfitted.empty()) note("method", method);
    if (!base) return;

    note("classifier", classifier);
    const CaseOptions& cases = options.cases.value();
    Context unheard = context;  // The model has the notes of its fit already.
    const Grid grid = Grid::of(base->precedents_, unheard);
    std::vector<Trial> trials = base->learn(cases, grid, &measure, vote, unheard);
    if (base->is_pruned_) {
      follow_stored_curve(grid, unheard);
    } else {
      base->blind_spots_.clear();
      base->spare_features_.clear();
      base->tune(cases, DecisionRule::resolve(cases.decision, model.schema.outcomes, true), grid,
                 trials, unheard);
    }
    model.case_base = std::move(base);
  }

  // Pruned cases are no fair sample to calibrate on. So they lend only their shares, and the
  // leading class counts as right as often as the stored curve of the confidence says.
  void follow_stored_curve(const Grid& grid, const Context& unheard) {
    if (curve_shares.empty()) return;
    const Precedents& precedents = base->precedents_;
    const Positions sample = grid.sample(usual_sample);
    std::vector<Trial> trials = base->try_cases(
        Queries::of_training(precedents.reference(), sample), precedents, sample, unheard);
    std::vector<double> sizes(precedents.class_count(), 1);
    double doubt = 0.5;
    for (Trial& trial : trials) {
      Positions order = all_positions(sizes.size());
      std::stable_sort(order.begin(), order.end(),
                       [&](uint32_t a, uint32_t b) { return trial.shares[a] > trial.shares[b]; });
      const double share = trial.shares[order.front()];
      size_t at = 0;
      for (size_t i = 1; i < curve_shares.size(); ++i) {
        if (std::abs(curve_shares[i] - share) < std::abs(curve_shares[at] - share)) at = i;
      }
      doubt += 1 - curve_chances[at];
      const bool is_wrong = doubt >= 1 && order.size() > 1;
      doubt -= is_wrong ? 1 : 0;
      trial.truth = order[is_wrong ? 1 : 0];
      ++sizes[trial.truth];
    }
    base->chances_ = Chances(trials, sizes, false);
  }

  void note(const char* what, const std::string& name) {
    const std::string text = concat("The ", what, " ", in_quotes(name),
                                    " has changed since odx 0.1.0 stored this model, so it ",
                                    "was fitted again from the stored rows, and results may "
                                    "differ. Saving the model keeps the new fit.");
    model.notes.push_back(text);
    model.schema.discreet_notes.push_back(text);
    context.note(text);
  }

  In in;
  Context& context;
  Model model;
  std::string method;
  std::vector<std::pair<Group*, ReferenceRows>> unfitted;
  std::string classifier;
  std::shared_ptr<CaseBase> base;
  CaseMeasure measure;
  VoteRule vote;
  Reals curve_shares;
  Reals curve_chances;
};

Model load_format_1(FrameReader& frames, Context& context) {
  Format1 stored(frames, context);
  stored.add_defaults();
  try {
    stored.fit_again();
  } catch (const Error& error) {
    // These options fitted these rows once.
    if (error.fault() == Fault::cancelled || error.fault() == Fault::model) throw;
    fail(Fault::model, "the model is damaged, and cannot be fitted again: ", error.what());
  }
  return std::move(stored.model);
}

}  // namespace odx
