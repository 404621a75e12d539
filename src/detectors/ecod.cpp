// COPOD and ECOD (Li and others, 2020 and 2022): each cell's part is minus the log of the share of
// its column that lies as far out, and the score is their sum. Nothing is stored, since the ranks
// follow from the training rows.
#include <algorithm>
#include <array>

#include "detectors/columnwise/sums.hpp"
#include "detectors/columnwise/tails.hpp"
#include "detectors/detector.hpp"

namespace odx {
namespace {

// From columns to rows, cells are copied so many rows at a time.
constexpr size_t block_rows = 32;

using BlockSums = std::array<double, block_rows>;

// Returns each row's sum, which is quicker to take here than along the row.
BlockSums copy_block(const Matrix& columns, size_t first, size_t count, double* rows) {
  const size_t width = columns.rows();
  BlockSums sums{};
  for (size_t j = 0; j < width; ++j) {
    const double* from = columns[j] + first;
    for (size_t i = 0; i < count; ++i) {
      const double cell = from[i];
      rows[i * width + j] = cell;
      sums[i] += cell;
    }
  }
  return sums;
}

class TailSum : public Detector {
 public:
  TailSum(const ReferenceRows& reference, TailRule rule) : reference_(reference), rule_(rule) {}

  void learn(const Context& context, const Receive& receive) {
    Tails::Parts parts;
    tails_.get([&] { return std::make_unique<const Tails>(reference_, rule_, parts, context); });
    const Matrix& values = *reference_.values;
    const GapStretch* stretch = nullptr;
    if (!values.is_complete())
      stretch = &stretch_.get([&] { return GapStretch(parts.own, context); });
    std::vector<double> held_out(values.rows());
    const size_t width = values.columns();
    // Past this size, a model that is never explained would hold too much.
    const bool keeps_parts = values.rows() * width <= size_t{1} << 22U;
    const auto score = [&](size_t begin, size_t end, size_t) {
      Matrix block(block_rows, width);
      std::vector<double> shares(width);
      for (size_t first = begin; first < end; first += block_rows) {
        const size_t count = std::min(block_rows, end - first);
        const BlockSums sums = copy_block(parts.own, first, count, block.data());
        for (size_t i = 0; i < count; ++i) {
          Finding finding = find(values[first + i], block[i], sums[i], stretch, shares.data());
          if (keeps_parts) finding.deviation = nullptr;
          receive(first + i, finding);
        }
      }
      for (size_t i = 0; i < parts.held_out.rows(); ++i) {
        for (size_t row = begin; row < end; ++row) held_out[row] += parts.held_out[i][row];
      }
      for (size_t row = begin; row < end && stretch != nullptr; ++row)
        held_out[row] = std::max(held_out[row], stretch->whole(held_out[row], values[row]));
    };
    parallel_for(context, "scoring", values.rows(), 1 + 100'000 / width, score);
    if (keeps_parts) training_parts_ = std::move(parts.own);
    parts = {};
    // Against one other patient or none, no value has a rank to speak of.
    if (tails(context).patients() > 2)
      held_out_ = calibrate_held_out(reference_, std::move(held_out), shape());
  }

  void assess(const Queries& queries, Detail detail, const Context& context,
              const Receive& receive) const override {
    const Tails& tails = this->tails(context);
    const Matrix& values = *queries.values;
    const GapStretch* stretch = nullptr;
    if (!values.is_complete())
      stretch = &stretch_.get([&] { return learn_stretch(tails, context); });
    const size_t width = values.columns();
    const bool expects = detail == Detail::expectations;
    const double* support = expects ? tails.margins().support().data() : nullptr;
    // A column at a time, whose searches then share the cache and run side by side.
    parallel_for(context, "scoring", values.rows(), 1 + 30'000 / width,
                 [&](size_t begin, size_t end, size_t) {
                   Matrix parts(end - begin, width);
                   for (size_t j = 0; j < width; ++j) {
                     for (size_t row = begin; row < end; ++row)
                       parts[row - begin][j] = tails.part(
                           j, values[row][j],
                           tails.margins().patient_of(queries.exclusions[row]) != no_patient);
                   }
                   std::vector<double> shares(width);
                   for (size_t row = begin; row < end; ++row) {
                     const double* own = parts[row - begin];
                     const double sum = std::accumulate(own, own + width, 0.0);
                     Finding finding = find(values[row], own, sum, stretch, shares.data());
                     finding.expected = expects ? tails.margins().typical().data() : nullptr;
                     finding.support = support;
                     receive(row, finding);
                   }
                 });
  }

  Matrix take_deviations(const Context& /*context*/) const override {
    Matrix rows(training_parts_.columns(), training_parts_.rows());
    for (size_t first = 0; first < rows.rows(); first += block_rows)
      copy_block(training_parts_, first, std::min(block_rows, rows.rows() - first), rows[first]);
    training_parts_ = Matrix();
    return rows;
  }

  void save(Writer& /*writer*/) const override {}
  Calibration calibrate(std::vector<double>&& scores) const override {
    return held_out_ ? *held_out_ : Calibration(std::move(scores), shape());
  }
  bool expects_the_typical() const override { return true; }

 private:
  // No rare value or category adds more than this.
  ScoreShape shape() const {
    return {0, largest_weight(reference_.scaling) *
                   std::log(2 * static_cast<double>(reference_.size()))};
  }

  const Tails& tails(const Context& context) const {
    return *tails_.get([&] {
      Tails::Parts unused;
      return std::make_unique<const Tails>(reference_, rule_, unused, context);
    });
  }

  GapStretch learn_stretch(const Tails& tails, const Context& context) const {
    const Matrix& values = *reference_.values;
    Matrix parts(values.columns(), values.rows());
    parallel_each(context, "gaps", parts.rows(), 1 + 30'000 / values.rows(), [&](size_t j, size_t) {
      for (size_t row = 0; row < values.rows(); ++row)
        parts[j][row] = tails.part(j, values[row][j], true);
    });
    return {parts, context};
  }

  // `sum` is that of the parts, and so missing if one is. Only then is `stretch` needed.
  Finding find(const double* values, const double* parts, double sum, const GapStretch* stretch,
               double* shares) const {
    if (stretch == nullptr || !is_missing(sum)) return {sum, sum, parts, parts};
    double present = 0;
    for (size_t j = 0; j < reference_.width(); ++j) present += is_missing(parts[j]) ? 0 : parts[j];
    const double score = std::max(present, stretch->whole(present, values));
    share_out(score, parts, values, reference_.scaling, shares);
    return {score, present, shares, parts};
  }

  const ReferenceRows& reference_;
  TailRule rule_;
  Lazy<std::unique_ptr<const Tails>> tails_;
  Lazy<GapStretch> stretch_;
  mutable Matrix training_parts_;        // from the fit until the cutoffs are made
  std::optional<Calibration> held_out_;  // only after a fit
};

template <TailRule rule>
Fitter configure_tails(Options& /*options*/, bool /*classifier_takes_k*/) {
  return [](const ReferenceRows& reference, const Context& context, const Receive& receive) {
    auto detector = std::make_unique<TailSum>(reference, rule);
    detector->learn(context, receive);
    return detector;
  };
}

template <TailRule rule>
std::unique_ptr<Detector> load_tails(Reader& /*reader*/, const ReferenceRows& reference) {
  return std::make_unique<TailSum>(reference, rule);
}

}  // namespace

extern const Method copod_method{"copod", false, true, configure_tails<TailRule::copod>,
                                 load_tails<TailRule::copod>};
extern const Method ecod_method{"ecod", false, true, configure_tails<TailRule::ecod>,
                                load_tails<TailRule::ecod>};

}  // namespace odx
