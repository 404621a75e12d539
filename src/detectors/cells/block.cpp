// EM for the clean model and the error model together: before a round, the cells that are more
// likely wrong than right are made missing.
#include "detectors/cells/block.hpp"

#include <algorithm>
#include <utility>

#include "base/quantiles.hpp"
#include "detectors/cells/error_model.hpp"
#include "detectors/cells/mixture_fit.hpp"

namespace odx {
namespace {

constexpr int short_run = 3;  // rounds

// The share of a column's variance that lies between patients.
double intraclass_correlation(const Matrix& z, size_t j, const PatientSample& sample) {
  if (sample.patients == static_cast<double>(sample.rows.size())) return 1;
  std::vector<double> last(static_cast<size_t>(sample.patients), missing_real);
  double within = 0;
  double total = 1e-9;
  for (size_t i = 0; i < z.rows(); ++i) {
    if (is_missing(z[i][j])) continue;
    const double value = std::clamp(z[i][j], -3.0, 3.0);
    const double before = std::exchange(last[sample.patient[i]], value);
    if (is_missing(before)) continue;
    within += (value - before) * (value - before);
    total += value * value + before * before;
  }
  return std::max(0.0, 1 - within / total);
}

class BlockFit {
 public:
  // Learns from the sample's first `count` rows.
  BlockFit(const Positions& features, const std::vector<NumberScale>& scales,
           const std::vector<ColumnModel>& columns, const Block::Training& training, size_t count,
           const Context& context)
      : features_(features),
        scales_(scales),
        training_(training),
        context_(context),
        z_(count, features.size(), missing_real),
        slopes_(count, features.size()),
        left_(count, features.size()),
        residuals_(count, features.size()),
        pulls_(count) {
    for (size_t j = 0; j < features.size(); ++j) {
      const ColumnModel& column = columns[features[j]];
      for (size_t i = 0; i < count; ++i) {
        if (column.state_of(value(i, j)) != column.values.size()) continue;
        const Scaled scaled = scales[j].at(value(i, j));
        z_[i][j] = scaled.z;
        slopes_[i][j] = scaled.slope;
      }
    }
    std::vector<double> steadiness;
    std::vector<double> rounding;
    for (size_t j = 0; j < features.size(); ++j) {
      steadiness.push_back(intraclass_correlation(z_, j, training.sample));
      rounding.push_back(std::pow(scales[j].grid_width(scales[j].at(scales[j].value_at(0))), 2) /
                         12);
    }
    effects_.emplace(z_, training.discrete, training.sample);
    mixture_.emplace(left_, training.sample, std::move(steadiness), std::move(rounding));
  }

  void fit_whole(size_t count) {
    effects_->start(z_, count);
    for (int round = 0; round < short_run; ++round) improve_whole(count);
  }

  void improve_whole(size_t count) {
    hide_errors(count);
    mixture_->improve(count, context_, &residuals_, &pulls_);
    effects_->improve(residuals_, pulls_, count);
  }

  void fit_components(size_t components, size_t count) {
    hide_errors(count);
    mixture_->split(components, count, context_);
    const Effort& effort = training_.effort;
    for (int round = 1; round <= effort.runs * effort.rounds_a_run; ++round) {
      if (round % effort.rounds_a_run == 0) hide_errors(count);
      mixture_->improve(count, context_);
    }
  }

  Block finish() {
    hide_errors(z_.rows());
    for (int round = 0; round < short_run; ++round)
      mixture_->improve(z_.rows(), context_, &residuals_, &pulls_);
    return {features_, effects_->indicators(), effects_->held_out(residuals_, pulls_),
            mixture_->held_out()};
  }

  // For each column, the mean log chance of a cell, in the user's units, given the row's others.
  std::vector<double> log_likelihoods() {
    std::vector<double> sums(features_.size(), 0);
    std::vector<double> counts(features_.size(), 1e-9);
    hide_errors(z_.rows(), [&](size_t i, size_t j, double density) {
      const double step = std::max(scales_[j].step(), 1e-150);
      sums[j] += std::log(std::clamp(density * slopes_[i][j] * step, 1e-300, 1.0));
      ++counts[j];
    });
    for (size_t j = 0; j < sums.size(); ++j) sums[j] /= counts[j];
    return sums;
  }

  // Whether each accounts for most of what the other columns leave of the other.
  bool are_tightly_related(size_t i, size_t j) const {
    const auto precision = [&](size_t a, size_t b) {
      return mixture_->mixture().precision[a * features_.size() + b][0];
    };
    return precision(i, j) * precision(i, j) > precision(i, i) * precision(j, j) / 2;
  }

 private:
  double value(size_t i, size_t j) const { return training_.columns[features_[j]][i]; }

  // Fills `left_` with the cells less their effects, and without the errors. `use`, if given, gets
  // each cell's density under both models together, with errors so common that a few sway no sum.
  void hide_errors(size_t count, const std::function<void(size_t, size_t, double)>& use = nullptr) {
    effects_->remove(z_, count, left_);
    const size_t width = features_.size();
    std::vector<double> densities(width);
    std::vector<double> widths(width);
    std::vector<Prediction> predictions(width);
    Positions suspects;
    std::vector<Positions> wrong(width);  // rows, by column
    const auto examine = [&](uint32_t i, Conditional& view) {
      const Positions& hidden = view.hidden();
      const size_t gaps = hidden.size();
      while (hidden.size() - gaps <= most_ignored) {
        size_t worst = width;
        double worst_ratio = 1 / error_rate;
        suspects.clear();
        for (uint32_t j = 0; j < width; ++j) {
          // Within three standard deviations, the odds of an error are next to none.
          if ((!use && !view.is_beyond(j, 3)) || contains(hidden, j)) continue;
          suspects.push_back(j);
          widths[j] = scales_[j].grid_width({z_[i][j], slopes_[i][j]});
        }
        view.predict(
            suspects, z_[i], widths.data(), [&](uint32_t j) -> auto& { return predictions[j]; });
        for (const uint32_t j : suspects) {
          const Scaled scaled{z_[i][j], slopes_[i][j]};
          const Prediction& prediction = predictions[j];
          const double clean = prediction.density(scaled.z);
          const double ratio = error_ratio(value(i, j), scaled, scales_[j], prediction, clean);
          densities[j] = clean * (1 + ratio / 50);
          if (ratio > worst_ratio * (1 + 1e-9)) std::tie(worst, worst_ratio) = std::pair(j, ratio);
        }
        if (worst == width) break;
        view.hide(mixture_->mixture(), worst);
      }
      // A row with more is likelier to be a patient of another kind, for a component to learn.
      for (size_t at = gaps; at < hidden.size() && hidden.size() - gaps <= most_ignored; ++at) {
        wrong[hidden[at]].push_back(i);
      }
      for (size_t j = 0; j < width && use; ++j) {
        if (!is_missing(z_[i][j])) use(i, j, densities[j]);
      }
    };
    with_wide_vectors([&] {
      view_rows(mixture_->mixture(), left_, all_positions(count),
                [&](const uint32_t* rows, Conditional* views, size_t size) {
                  for (size_t v = 0; v < size; ++v) examine(rows[v], views[v]);
                });
    });
    std::vector<std::vector<double>> taken(width);
    for (size_t j = 0; j < width; ++j) {
      for (const uint32_t i : wrong[j])
        taken[j].push_back(std::exchange(left_[i][j], missing_real));
    }
    for (const uint32_t j :
         positions_where(width, [&](uint32_t at) { return are_a_kind(wrong[at]); })) {
      for (size_t at = 0; at < wrong[j].size(); ++at) left_[wrong[j][at]][j] = taken[j][at];
    }
  }

  // Errors strike rows at random. If, in the rows that look wrong in one column, the cells that
  // look right lie a spread from some column's centre, those rows are a kind of patient.
  bool are_a_kind(const Positions& rows) const {
    for (size_t j = 0; j < features_.size(); ++j) {
      double sum = 0;
      double patients = 0;
      for (const uint32_t i : rows) {
        if (is_missing(left_[i][j])) continue;
        sum += training_.sample.weights[i] * std::clamp(left_[i][j], -3.0, 3.0);
        patients += training_.sample.weights[i];
      }
      // By three standard errors as well.
      if (std::abs(sum) > patients + 3 * std::sqrt(patients)) return true;
    }
    return false;
  }

  const Positions& features_;
  const std::vector<NumberScale>& scales_;
  const Block::Training& training_;
  const Context& context_;
  Matrix z_;
  Matrix slopes_;
  Matrix left_;
  Matrix residuals_;
  std::vector<double> pulls_;
  std::optional<EffectsFit> effects_;
  std::optional<MixtureFit> mixture_;
};

// Sums are straight on the values, and products on their logarithms. Each column takes the scale
// on which the others predict it better. Columns in a tight relation choose together, or it would
// bend, and fail for the sickest patients.
std::vector<NumberScale> choose_scales(const Positions& features, const Block::Training& training,
                                       const std::vector<ColumnModel>& columns,
                                       const Context& context) {
  const size_t width = features.size();
  const size_t count = std::min(training.sample.rows.size(), training.effort.rows_for_scales);
  std::array<std::vector<NumberScale>, 2> scales;
  for (const uint32_t j : features) {
    scales[1].push_back(NumberScale::linear(training.measured[j]));
    scales[0].push_back(scales[1].back().logarithmic(training.measured[j]));
  }
  std::vector<double> gains(width, 0);  // by being linear
  Positions relation = all_positions(width);
  for (size_t kind = 0; kind < scales.size(); ++kind) {
    BlockFit fit(features, scales[kind], columns, training, count, context);
    fit.fit_whole(count);
    const std::vector<double> own = fit.log_likelihoods();
    for (size_t j = 0; j < width; ++j) {
      gains[j] += kind == 1 ? own[j] : -own[j];
      for (size_t i = 0; i < j; ++i) {
        if (!fit.are_tightly_related(i, j)) continue;
        const uint32_t joining = relation[j];
        std::replace(relation.begin(), relation.end(), joining, uint32_t{relation[i]});
      }
    }
  }
  std::vector<double> votes(width, 0);
  for (size_t j = 0; j < width; ++j) {
    // Logarithms are the more usual for a measurement. But they make light of a huge value, so they
    // must win by 4 in log likelihood, and in a column of both signs by two standard errors.
    const bool is_signed = sorted_quantile(training.measured[features[j]], 0.1) < 0;
    votes[relation[j]] += gains[j] + (is_signed ? std::sqrt(2 / static_cast<double>(count))
                                                : 4 / static_cast<double>(count) - 0.02);
  }
  for (size_t j = 0; j < width; ++j) {
    if (votes[relation[j]] > 0) scales[0][j] = scales[1][j];
  }
  return scales[0];
}

}  // namespace

Block Block::fit(Positions features, const Training& training, std::vector<ColumnModel>& columns,
                 const Context& context) {
  const std::vector<NumberScale> scales = choose_scales(features, training, columns, context);
  for (size_t j = 0; j < features.size(); ++j) columns[features[j]].scale = scales[j];

  const size_t count = training.sample.rows.size();
  BlockFit fit(features, scales, columns, training, count, context);
  const size_t start = std::min(count, training.effort.rows_for_start);
  fit.fit_whole(start);
  if (start < count) fit.improve_whole(count);
  // A component needs a few patients for each of its means.
  const double patients_a_component = 4 * (static_cast<double>(features.size()) + 5);
  const auto components = static_cast<size_t>(
      std::min<double>(training.sample.patients / patients_a_component, lane_count - 1));
  if (components > 1) fit.fit_components(components, start);
  Block block = fit.finish();
  const Matrix& effects = block.effects.back();
  for (size_t j = 0; j < features.size(); ++j) {
    // In standard deviations of what the effects leave.
    const double unit = std::sqrt(block.mixtures.back().precision[j * features.size() + j][0]);
    double largest = 3;
    for (size_t a = 0; a < block.indicators.size(); ++a) {
      if (unit * std::abs(effects[a][j]) <= largest * (1 + 1e-6)) continue;
      largest = unit * std::abs(effects[a][j]);
      columns[features[j]].subgroup = block.indicators[a];
    }
  }
  return block;
}

}  // namespace odx
