#include "detectors/cells/mixture_fit.hpp"

#include <algorithm>
#include <numeric>

namespace odx {
namespace {

// No relation between columns is taken to be tighter than this share of a variance.
constexpr double least_variance = 1e-6;
// Beside the components, which add up to 1, the whole has this weight. It covers the rows between
// them.
constexpr double whole_share = 0.3;

// Inverts each lane's positive definite matrix by sweeping, and returns its log determinant.
ODX_LANEWISE Lanes invert(std::vector<Lanes>& matrix, size_t width) {
  Lanes log_determinant{};
  std::vector<Lanes> line(width);
  for (size_t k = 0; k < width; ++k) {
    std::copy_n(&matrix[k * width], width, line.begin());
    const Lanes inverse = 1 / line[k];
    for (size_t lane = 0; lane < lane_count; ++lane) {
      log_determinant.set(lane, log_determinant[lane] + std::log(line[k][lane]));
    }
    for (size_t a = 0; a < width; ++a) {
      const Lanes factor = line[a] * inverse;
      Lanes* row = &matrix[a * width];
      for (size_t b = 0; b < width; ++b) row[b] -= factor * line[b];
      row[k] = factor;
    }
    for (size_t b = 0; b < width; ++b) matrix[k * width + b] = line[b] * inverse;
    matrix[k * width + k] = 0 - inverse;
  }
  for (Lanes& cell : matrix) cell = 0 - cell;
  return log_determinant;
}

// Moves the members on one side of their mean, along their principal axis, to `other`.
void halve(const Matrix& points, Positions& members, Positions& other) {
  const size_t width = points.columns();
  std::vector<double> mean(width, 0);
  for (const uint32_t i : members) {
    for (size_t j = 0; j < width; ++j)
      mean[j] += points[i][j] / static_cast<double>(members.size());
  }
  // Power iteration, from an axis that no symmetry among the columns makes special.
  std::vector<double> axis(width);
  for (size_t j = 0; j < width; ++j) axis[j] = 1 / std::sqrt(static_cast<double>(j) + 2);
  const auto along = [&](uint32_t i) {
    double sum = 0;
    for (size_t j = 0; j < width; ++j) sum += (points[i][j] - mean[j]) * axis[j];
    return sum;
  };
  for (int round = 0; round < 4; ++round) {
    std::vector<double> next(width, 0);
    for (const uint32_t i : members) {
      const double length = along(i);
      for (size_t j = 0; j < width; ++j) next[j] += length * (points[i][j] - mean[j]);
    }
    const double size =
        std::sqrt(std::inner_product(next.begin(), next.end(), next.begin(), 1e-12));
    for (size_t j = 0; j < width; ++j) axis[j] = next[j] / size;
  }
  const auto cut = std::stable_partition(members.begin(), members.end(),
                                         [&](uint32_t i) { return along(i) < 1e-7; });
  other.assign(cut, members.end());
  members.erase(cut, members.end());
}

}  // namespace

void MixtureFit::Sums::add(const Sums& other) {
  count += other.count;
  mass += other.mass;
  for (size_t j = 0; j < first.size(); ++j) first[j] += other.first[j];
  for (size_t j = 0; j < second.size(); ++j) second[j] += other.second[j];
}

MixtureFit::MixtureFit(const Matrix& rows, const PatientSample& sample,
                       std::vector<double> steadiness, std::vector<double> rounding)
    : rows_(rows),
      sample_(sample),
      steadiness_(std::move(steadiness)),
      rounding_(std::move(rounding)) {
  const size_t width = rows.columns();
  mixture_ = {std::vector<Lanes>(width), std::vector<Lanes>(width * width), every_lane(1)};
  for (size_t j = 0; j < width; ++j) mixture_.precision[j * width + j] = every_lane(1);
}

void MixtureFit::gather(size_t count, const Context& context, const std::vector<uint8_t>* assigned,
                        Matrix* residuals, std::vector<double>* pulls) {
  const size_t width = rows_.columns();
  origin_ = mixture_.mean;
  count_ = count;
  sums_.assign(fold_count, Sums(width));
  Lanes whole{};
  whole.set(0, 1);
  Lanes is_component{};
  for (size_t k = 1; k <= components_; ++k) is_component.set(k, 1);

  const auto gather_fold = [&](size_t fold) {
    Sums& sums = sums_[fold];
    Conditional view;
    Positions hidden;
    for (size_t i = 0; i < count; ++i) {
      if (sample_.folds[i] != fold) continue;
      hidden.clear();
      for (uint32_t j = 0; j < width; ++j) {
        if (is_missing(rows_[i][j])) hidden.push_back(j);
      }
      view.compute(mixture_, rows_[i], hidden);
      view.impute(hidden);
      const Lanes* offsets = view.offsets().data();
      if (residuals != nullptr) {
        for (size_t j = 0; j < width; ++j) (*residuals)[i][j] = offsets[j][0];
        (*pulls)[i] = view.pull()[0];
      }
      if (hidden.size() == width) continue;
      Lanes share = whole;
      if (assigned != nullptr) {
        share.set((*assigned)[i], 1);
      } else if (components_ > 0) {
        const Lanes likelihood = (view.likelihood() + 1e-300) * is_component;
        share += likelihood * (1 / lane_sum(likelihood)) + 1e-30;
      }
      const Lanes pull = share * view.pull();
      sums.count += share;
      sums.mass += pull;
      Lanes* second = sums.second.data();
      for (size_t a = 0; a < width; ++a) {
        const Lanes weighted = pull * offsets[a];
        sums.first[a] += weighted;
        for (size_t b = 0; b <= a; ++b) second[b] += weighted * offsets[b];
        second += a + 1;
      }
      for (size_t a = 0; a < hidden.size(); ++a) {
        Lanes* line = &sums.second[hidden[a] * (hidden[a] + 1) / 2];
        const Lanes* covariance = &view.covariance()[a * hidden.size()];
        for (size_t b = 0; b <= a; ++b) line[hidden[b]] += share * covariance[b];
      }
    }
  };
  constexpr size_t work_for_threads = 200'000;
  const size_t grain = count * width * width < work_for_threads ? fold_count : 1;
  parallel_for(context, "mixture", fold_count, grain, [&](size_t begin, size_t end, size_t) {
    for (size_t fold = begin; fold < end; ++fold) with_wide_vectors([&] { gather_fold(fold); });
  });
}

// Each covariance is its posterior mode. The whole leans on independent columns, and a component on
// the whole, which keeps the exact relations of the whole exact in each component.
Mixture MixtureFit::estimate(size_t left_out_fold) const {
  const size_t width = rows_.columns();
  const auto columns = static_cast<double>(width);
  Mixture mixture{origin_, std::vector<Lanes>(width * width), Lanes{}};
  with_wide_vectors([&] {
    Sums sums(width);
    for (size_t fold = 0; fold < fold_count; ++fold) {
      if (fold != left_out_fold) sums.add(sums_[fold]);
    }
    const double rows = sums.count[0];
    const double design = sample_.rows_a_patient(count_);
    // Both priors count as patients, and weigh more where those are few for the columns.
    const double lean = design * (2 + columns / 4);
    // A component that is left with no rows falls back on the whole.
    const Lanes mass = sums.mass + 1e-3;
    std::vector<Lanes> shift(width);
    std::vector<double> ridge(width);
    for (size_t j = 0; j < width; ++j) {
      shift[j] = sums.first[j] / mass;
      mixture.mean[j] += shift[j];
      const double own_design = 1 + (design - 1) * steadiness_[j];
      ridge[j] = own_design * (0.2 + columns * columns / (rows / own_design + 1));
    }
    const Lanes* second = sums.second.data();
    const Lanes per_row = 1 / (sums.count + lean);
    for (size_t a = 0; a < width; ++a) {
      for (size_t b = 0; b <= a; ++b) {
        const Lanes scatter = *second++ - mass * shift[a] * shift[b];
        const double whole = (scatter[0] + (a == b ? ridge[a] : 0)) /
                             std::sqrt((rows + ridge[a]) * (rows + ridge[b]));
        Lanes covariance = (scatter + lean * whole) * per_row;
        if (a == b) covariance += every_lane(rounding_[a]);
        covariance.set(0, whole);
        if (a == b) covariance += least_variance * (1 + covariance);
        mixture.precision[a * width + b] = mixture.precision[b * width + a] = covariance;
      }
    }
    const Lanes log_determinant = invert(mixture.precision, width);
    for (size_t k = 0; k <= components_; ++k) {
      const double share = k == 0 ? whole_share : (sums.count[k] + 1e-3) / (rows + 1);
      const double relative = std::min(log_determinant[0] - log_determinant[k], 300.0);
      mixture.squared_scale.set(k, share * share * std::exp(relative));
    }
  });
  return mixture;
}

void MixtureFit::improve(size_t count, const Context& context, Matrix* residuals,
                         std::vector<double>* pulls) {
  gather(count, context, nullptr, residuals, pulls);
  mixture_ = estimate(fold_count);
  // Lanes that are not in use follow the whole, so that they are ready to become components.
  for (auto* figures : {&mixture_.mean, &mixture_.precision}) {
    for (Lanes& figure : *figures) {
      for (size_t k = components_ + 1; k < lane_count; ++k) figure.set(k, figure[0]);
    }
  }
}

void MixtureFit::split(size_t components, size_t count, const Context& context) {
  const size_t width = rows_.columns();
  Matrix points(count, width);
  std::vector<double> pulls(count);
  improve(count, context, &points, &pulls);
  // A component that collapsed onto one value of a coarse column would be wasted. So each has the
  // variance of rounding, but for a column that the others fix more closely than that.
  for (size_t j = 0; j < width; ++j) {
    rounding_[j] = std::min(rounding_[j], 0.25 / mixture_.precision[j * width + j][0]);
  }
  for (size_t i = 0; i < count; ++i) {
    for (size_t j = 0; j < width; ++j) points[i][j] *= std::sqrt(pulls[i]);
  }
  std::vector<Positions> groups{all_positions(count)};
  while (groups.size() < components) {
    const auto largest = std::max_element(groups.begin(), groups.end(),
                                          [](auto& a, auto& b) { return a.size() < b.size(); });
    Positions other;
    halve(points, *largest, other);
    groups.push_back(std::move(other));
  }
  std::vector<uint8_t> assigned(count);
  for (size_t k = 0; k < components; ++k) {
    for (const uint32_t i : groups[k]) assigned[i] = static_cast<uint8_t>(k + 1);
  }
  components_ = components;
  gather(count, context, &assigned, nullptr, nullptr);
  mixture_ = estimate(fold_count);
}

std::vector<Mixture> MixtureFit::held_out() const {
  std::vector<Mixture> mixtures;
  for (size_t fold = 0; fold <= fold_count; ++fold) mixtures.push_back(estimate(fold));
  return mixtures;
}

}  // namespace odx
