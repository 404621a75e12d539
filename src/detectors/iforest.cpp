// The isolation forest (Liu, Ting and Zhou, 2008): a row that few random cuts set apart is an
// outlier. A column's part is how much its cuts shorten the row's path.
#include <algorithm>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "dataset/sample.hpp"
#include "detectors/columnwise/forest.hpp"
#include "detectors/columnwise/margins.hpp"
#include "detectors/columnwise/sums.hpp"
#include "detectors/detector.hpp"

namespace odx {
namespace {

// A rare flag or category moves a score by less than this.
constexpr ScoreShape isolation_shape{0, 0.2};

class IsolationForest : public Detector {
 public:
  IsolationForest(const ReferenceRows& reference, ForestPlan plan, const Context& context)
      : reference_(reference), margins_(reference, context) {
    // More rows than these would hardly change the trees.
    const size_t most = plan.sample_size * std::min<size_t>(plan.trees, 32);
    const PatientSample sample = PatientSample::draw(reference, most, context);
    columns_ = order_by_values(reference, sample.rows);
    place_categories();
    for (const uint32_t j : columns_) plan.weights.push_back(weight(j));
    const FloatRows points = place_sample(sample.rows, context);
    forest_.emplace(grow_trees(points, all_positions(sample.rows.size()), plan, context),
                    columns_.size());
    learn_stretch(sample.rows, context);
    // A patient who is in few of the trees scores as a new one would.
    constexpr double few_trees = 0.1;
    if (static_cast<double>(plan.sample_size) > few_trees * sample.patients)
      calibrate_by_folds(sample, points, plan, context);
  }

  IsolationForest(Reader& reader, const ReferenceRows& reference)
      : reference_(reference), margins_(reference, single_threaded()) {
    std::vector<IsolationTree> trees;
    reader(columns_, trees, stretch_);
    reader.require(are_weighted_features(columns_, reference.scaling) &&
                   stretch_.suits(reference.width()));
    place_categories();
    forest_.emplace(std::move(trees), columns_.size());
  }
  void save(Writer& writer) const override { writer(columns_, forest_->trees(), stretch_); }

  void assess(const Queries& queries, Detail detail, const Context& context,
              const Receive& receive) const override {
    const bool expects = detail == Detail::expectations;
    const double* support = expects ? margins_.support().data() : nullptr;
    assess_by(*forest_, queries, context, [&](size_t row, Finding& finding) {
      finding.expected = expects ? margins_.typical().data() : nullptr;
      finding.support = support;
      receive(row, finding);
    });
  }

  Calibration calibrate(std::vector<double>&& scores) const override {
    return held_out_ ? *held_out_ : Calibration(std::move(scores), isolation_shape);
  }
  bool expects_the_typical() const override { return true; }

 private:
  double weight(size_t feature) const {
    return reference_.scaling.features[feature].weight / largest_weight_;
  }

  // Categories lie along their rarity, so that a cut is apt to set the rare ones apart. Those that
  // are equally common lie close together, and are parted once no others are left.
  void place_categories() {
    places_.resize(reference_.width());
    for (const uint32_t j : columns_) {
      if (!reference_.scaling.features[j].categorical) continue;
      const auto& categories = margins_.categories(j);
      for (const Margins::Category& category : categories) {
        const double nudge =
            static_cast<double>(places_[j].size()) / static_cast<double>(2 * categories.size());
        places_[j].push_back(static_cast<float>(margins_.rarity(j, category.rows + nudge)));
      }
      places_[j].push_back(static_cast<float>(margins_.rarity(j, 0)));
    }
  }

  // Writes the place of each row on the trees' axis `k`. In spreads from the median, single
  // precision is enough.
  template <class RowAt>
  void place(size_t k, size_t count, const RowAt& row_at, float* places) const {
    const size_t j = columns_[k];
    const FeatureScale& scale = reference_.scaling.features[j];
    for (size_t i = 0; i < count; ++i) {
      const double value = row_at(i)[j];
      places[i] = scale.categorical && !is_missing(value)
                      ? places_[j][margins_.find_category(j, value)]
                      : in_spreads(value, scale);
    }
  }

  FloatRows place_sample(const Positions& rows, const Context& context) const {
    FloatRows columns(columns_.size(), rows.size());
    constexpr size_t block = 64;
    parallel_each(context, "sampling", (rows.size() + block - 1) / block,
                  1 + 2000 / columns_.size(), [&](size_t part, size_t) {
                    const size_t first = part * block;
                    const auto row_at = [&](size_t i) {
                      return (*reference_.values)[rows[first + i]];
                    };
                    for (size_t k = 0; k < columns_.size(); ++k)
                      place(k, std::min(block, rows.size() - first), row_at, columns[k] + first);
                  });
    return columns;
  }

  // Calls use(row, figures), where the first row of those has its gain in each feature.
  template <class Use>
  void each_row(const Forest& forest, const Matrix& values, const Context& context,
                const Use& use) const {
    const size_t width = values.columns();
    const double per_tree = 1 / static_cast<double>(forest.trees().size());
    const auto pass = [&](size_t first, size_t count, Forest::Tile& tile, Matrix& figures) {
      for (size_t k = 0; k < columns_.size(); ++k)
        place(
            k, count, [&](size_t i) { return values[first + i]; }, tile.values(k));
      forest.find_gains(tile, count);
      double* gains = figures[0];
      for (size_t i = 0; i < count; ++i) {
        // Times 0, a cell is 0 or missing.
        const double* cells = values[first + i];
        for (size_t j = 0; j < width && columns_.size() < width; ++j) gains[j] = 0 * cells[j];
        for (size_t k = 0; k < columns_.size(); ++k)
          gains[columns_[k]] = tile.gains(k)[i] * per_tree + 0 * cells[columns_[k]];
        use(first + i, figures);
      }
    };
    const size_t grain = Forest::tile_rows * (1 + 4000 / (forest.trees().size() + width));
    parallel_for(context, "scoring", values.rows(), grain, [&](size_t begin, size_t end, size_t) {
      Forest::Tile tile(forest);
      Matrix figures(3, width);
      for (; begin < end; begin += Forest::tile_rows)
        pass(begin, std::min(Forest::tile_rows, end - begin), tile, figures);
    });
  }

  // The trees cannot tell a value from the last that they saw, and most never cut a given column.
  // This counts how far a cell lies past twice the reach of all other patients.
  double remoteness(size_t feature, double value, int64_t patient) const {
    if (places_[feature].empty())
      return std::max(0.0, margins_.times_as_far(feature, value, patient) - 2);
    return margins_.strangeness(feature, value, patient);
  }

  // The first row of `figures` has the gains.
  Finding find(const double* values, int64_t patient, double usual_path, Matrix& figures) const {
    double* parts = figures[0];
    double* remote = figures[1];
    double gain = 0;
    double all_remote = 0;
    for (const uint32_t j : columns_) {
      remote[j] = 0;
      if (is_missing(values[j])) continue;
      gain += parts[j];
      parts[j] = (parts[j] + std::abs(parts[j])) / 2;
      if (const double far = remoteness(j, values[j], patient); far > 0)
        all_remote += remote[j] = weight(j) * far;
    }
    const auto path_after = [&](double gained) { return std::max(usual_path - gained, 1.0); };
    const auto score_of = [&](double path) {
      return std::exp2(-path / (1 + all_remote) / usual_path);
    };
    const double whole_gain = stretch_.whole(gain, values);
    const double path = path_after(whole_gain);
    if (all_remote > 0) {
      for (const uint32_t j : columns_) parts[j] += path * remote[j] / (1 + all_remote);
    }
    const double score = score_of(path);
    share_out(score, parts, values, reference_.scaling, figures[2]);
    return {score, whole_gain > gain ? score_of(path_after(gain)) : score, figures[2], parts};
  }

  template <class Use>
  void assess_by(const Forest& forest, const Queries& queries, const Context& context,
                 const Use& use) const {
    each_row(forest, *queries.values, context, [&](size_t row, Matrix& figures) {
      const int64_t patient = margins_.patient_of(queries.exclusions[row]);
      Finding finding = find((*queries.values)[row], patient, forest.usual_path(), figures);
      use(row, finding);
    });
  }

  void learn_stretch(Positions rows, const Context& context) {
    rows.resize(std::min(rows.size(), GapStretch::enough_rows));
    Matrix gains(reference_.width(), rows.size());
    each_row(*forest_, reference_.values->take(rows), context, [&](size_t row, Matrix& figures) {
      for (size_t j = 0; j < gains.rows(); ++j) gains[j][row] = figures[0][j];
    });
    stretch_ = GapStretch(gains, context);
  }

  // Scores each fold of the patients by a forest of the others.
  void calibrate_by_folds(const PatientSample& sample, const FloatRows& points,
                          const ForestPlan& plan, const Context& context) {
    std::vector<double> scores(reference_.size(), missing_real);
    for (size_t fold = 0; fold < fold_count; ++fold) {
      const Positions others =
          positions_where(sample.rows.size(), [&](uint32_t i) { return sample.folds[i] != fold; });
      const Positions own = take(sample.rows, positions_where(sample.rows.size(), [&](uint32_t i) {
                                   return sample.folds[i] == fold;
                                 }));
      if (others.size() < 2 || own.empty()) continue;
      const Forest forest(grow_trees(points, others, plan, context), columns_.size());
      assess_by(forest, Queries::of_training(reference_, own), context,
                [&](size_t i, const Finding& finding) { scores[own[i]] = finding.score; });
    }
    held_out_ = calibrate_held_out(reference_, std::move(scores), isolation_shape);
  }

  const ReferenceRows& reference_;
  Margins margins_;
  double largest_weight_ = largest_weight(reference_.scaling);
  Positions columns_;  // the features, as the trees number them
  // By feature: where each category lies, and lastly an unseen one. Empty for numbers.
  std::vector<std::vector<float>> places_;
  std::optional<Forest> forest_;
  GapStretch stretch_;
  std::optional<Calibration> held_out_;  // only after a fit
};

Fitter configure_iforest(Options& options, bool /*classifier_takes_k*/) {
  ForestPlan plan;
  plan.trees = options.count("trees", limits::trees).value();
  plan.sample_size = read_sample_size(options, 256);
  if (plan.trees * plan.sample_size > limits::forest_rows) {
    fail(Fault::limit, "trees times sample_size is ", plan.trees * plan.sample_size,
         ", past the limit of ", limits::forest_rows);
  }
  return [=](const ReferenceRows& reference, const Context& context, const Receive& receive) {
    auto forest = std::make_unique<IsolationForest>(reference, plan, context);
    forest->assess(Queries::of_training(reference, all_positions(reference.size())), Detail::parts,
                   context, receive);
    return forest;
  };
}

std::unique_ptr<Detector> load_iforest(Reader& reader, const ReferenceRows& reference) {
  return std::make_unique<IsolationForest>(reader, reference);
}

}  // namespace

extern const Method iforest_method{"iforest", false, true, configure_iforest, load_iforest};

}  // namespace odx
