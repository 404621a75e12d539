#include "detectors/cells/mixture_fit.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

namespace odx {
namespace {

// Beside the components, which add up to 1, the whole has this weight. It covers the rows between
// them.
constexpr double whole_share = 0.3;

// Moves the members on one side of their mean, along their principal axis, to `other`.
void halve(const Matrix& points, Positions& members, Positions& other) {
  const size_t width = points.columns();
  // One row a column, so that the long loops run over the members.
  Matrix centred(width, members.size());
  for (size_t j = 0; j < width; ++j) {
    double sum = 0;
    for (size_t i = 0; i < members.size(); ++i) sum += centred[j][i] = points[members[i]][j];
    const double mean = sum / static_cast<double>(members.size());
    for (size_t i = 0; i < members.size(); ++i) centred[j][i] -= mean;
  }
  // Power iteration, from an axis that no symmetry among the columns makes special.
  std::vector<double> axis(width);
  for (size_t j = 0; j < width; ++j) axis[j] = 1 / std::sqrt(static_cast<double>(j) + 2);
  std::vector<double> along;
  with_wide_vectors([&] {
    for (int round = 0;; ++round) {
      along.assign(members.size(), 0);
      for (size_t j = 0; j < width; ++j)
        add_multiple(along.data(), axis[j], centred[j], along.size());
      if (round == 4) break;
      // The lengths add up to 0, so the points need no centring here.
      axis.assign(width, 0);
      for (size_t i = 0; i < members.size(); ++i)
        add_multiple(axis.data(), along[i], points[members[i]], width);
      const double size =
          std::sqrt(std::inner_product(axis.begin(), axis.end(), axis.begin(), 1e-12));
      for (double& part : axis) part /= size;
    }
  });
  const auto is_beyond = [&](uint32_t i) { return along[i] >= 1e-7; };
  other = take(members, positions_where(members.size(), is_beyond));
  members = take(members, positions_where(members.size(), std::not_fn(is_beyond)));
}

}  // namespace

void MixtureFit::Sums::add(const Sums& other) {
  count += other.count;
  mass += other.mass;
  for (size_t j = 0; j < first.size(); ++j) first[j] += other.first[j];
  for (size_t j = 0; j < second.size(); ++j) second[j] += other.second[j];
}

void MixtureFit::Sums::add(const Conditional* views, const Lanes* shares, size_t size) {
  static_assert(rows_at_once == 4);
  const size_t width = first.size();
  std::array<Lanes, rows_at_once> pulls{};
  for (size_t v = 0; v < size; ++v) {
    pulls[v] = shares[v] * views[v].pull();
    count += shares[v];
    mass += pulls[v];
    if (views[v].is_sparse()) {
      sparse_count += shares[v];
      inverses.resize(second.size());
    }
    views[v].add_doubt(shares[v], views[v].is_sparse() ? inverses.data() : second.data());
  }
  const Lanes* p = views[0].offsets();
  const Lanes* q = views[1].offsets();
  const Lanes* r = views[2].offsets();
  const Lanes* s = views[3].offsets();
  Lanes* line = second.data();
  for (size_t a = 0; a < width; line += ++a) {
    const Lanes by_p = pulls[0] * p[a];
    const Lanes by_q = pulls[1] * q[a];
    const Lanes by_r = pulls[2] * r[a];
    const Lanes by_s = pulls[3] * s[a];
    first[a] += (by_p + by_q) + (by_r + by_s);
    for (size_t b = 0; b <= a; ++b)
      line[b] += (by_p * p[b] + by_q * q[b]) + (by_r * r[b] + by_s * s[b]);
  }
}

// With C the covariance and K the inverse of its shown part, the hidden cells' is C - C K C.
void MixtureFit::Sums::settle(const Mixture& mixture) {
  if (inverses.empty()) return;
  const size_t width = first.size();
  const std::vector<Lanes>& covariance = mixture.covariance;
  std::vector<Lanes> line(width);
  for (size_t a = 0; a < width; ++a) {
    for (size_t b = 0; b < width; ++b) {
      Lanes sum{};
      for (size_t c = 0; c < width; ++c)
        sum += covariance[triangle_place(a, c)] * inverses[triangle_place(b, c)];
      line[b] = sum;
    }
    for (size_t b = 0; b <= a; ++b) {
      Lanes sum = sparse_count * covariance[triangle_place(a, b)];
      for (size_t c = 0; c < width; ++c) sum -= line[c] * covariance[triangle_place(b, c)];
      second[triangle_place(a, b)] += sum;
    }
  }
}

MixtureFit::MixtureFit(const Matrix& rows, const PatientSample& sample,
                       std::vector<double> steadiness, std::vector<double> rounding)
    : rows_(rows),
      sample_(sample),
      steadiness_(std::move(steadiness)),
      rounding_(std::move(rounding)) {
  const size_t width = rows.columns();
  mixture_.mean.resize(width);
  mixture_.covariance.resize(triangle_size(width));
  for (size_t j = 0; j < width; ++j) mixture_.covariance[triangle_place(j, j)] = every_lane(1);
  mixture_.squared_share = every_lane(1);
  mixture_.derive();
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
    const Positions own =
        positions_where(count, [&](uint32_t i) { return sample_.folds[i] == fold; });
    view_rows(mixture_, rows_, own, [&](const uint32_t* rows, Conditional* views, size_t size) {
      std::array<Lanes, rows_at_once> shares{};
      for (size_t v = 0; v < size; ++v) {
        Conditional& view = views[v];
        view.impute(mixture_);
        if (residuals != nullptr) {
          for (size_t j = 0; j < width; ++j) (*residuals)[rows[v]][j] = view.offsets()[j][0];
          (*pulls)[rows[v]] = view.pull()[0];
        }
        if (view.hidden().size() == width) continue;
        shares[v] = whole;
        if (assigned != nullptr) {
          shares[v].set((*assigned)[rows[v]], 1);
        } else if (components_ > 0) {
          const Lanes likelihood = view.likelihood() * is_component;
          shares[v] += likelihood * (1 / lane_sum(likelihood)) + 1e-30;
        }
      }
      sums_[fold].add(views, shares.data(), size);
    });
    sums_[fold].settle(mixture_);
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
  Mixture mixture;
  mixture.mean = origin_;
  mixture.covariance.resize(triangle_size(width));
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
        mixture.covariance[triangle_place(a, b)] = covariance;
      }
    }
    for (size_t k = 0; k <= components_; ++k) {
      const double share = k == 0 ? whole_share : (sums.count[k] + 1e-3) / (rows + 1);
      mixture.squared_share.set(k, share * share);
    }
  });
  // Lanes that are not in use follow the whole, so that they are ready to become components.
  for (auto* figures : {&mixture.mean, &mixture.covariance}) {
    for (Lanes& figure : *figures) {
      for (size_t k = components_ + 1; k < lane_count; ++k) figure.set(k, figure[0]);
    }
  }
  mixture.derive();
  return mixture;
}

void MixtureFit::improve(size_t count, const Context& context, Matrix* residuals,
                         std::vector<double>* pulls) {
  gather(count, context, nullptr, residuals, pulls);
  mixture_ = estimate(fold_count);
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
