#include "search/frame.hpp"

#include <algorithm>
#include <numeric>

#include "base/linalg.hpp"

namespace odx::search {
namespace {

Positions evenly_spread(const Positions& points, size_t most) {
  Positions sample(std::min(most, points.size()));
  for (size_t i = 0; i < sample.size(); ++i) sample[i] = points[i * points.size() / sample.size()];
  return sample;
}

// One of the values, with about `share` of them below it; 0 if there are none.
double value_at_share(std::vector<double> values, double share) {
  if (values.empty()) return 0;
  const auto place =
      values.begin() + static_cast<ptrdiff_t>(share * static_cast<double>(values.size()));
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

std::vector<uint8_t> axes_with_gaps(const Matrix& rows) {
  const size_t axes = rows.columns();
  std::vector<uint8_t> gappy(axes);
  for (size_t row = 0; row < rows.rows(); ++row) {
    const double* cells = rows[row];
    bool any = is_missing(cells[axes - 1]);
    for (size_t j = 0; j + 1 < axes; j += 2) any |= std::isunordered(cells[j], cells[j + 1]);
    for (size_t j = 0; any && j < axes; ++j) gappy[j] |= is_missing(cells[j]) ? 1 : 0;
  }
  return gappy;
}

// What a sample shows of the rows, about their median.
struct Survey {
  std::vector<double> centres;  // 0 for a category
  std::vector<double> lengths;  // of each row, with its gaps and mismatches
  std::vector<double> spreads;  // of each axis, with no row counting for more than another

  Survey(const Space& space, const Matrix& sample)
      : centres(sample.columns()), spreads(sample.columns()) {
    constexpr size_t rows_for_median = 31;
    const Matrix few = sample.take(evenly_spread(all_positions(sample.rows()), rows_for_median));
    for (size_t j = 0; j < centres.size(); ++j) {
      if (!space.axes[j].categorical) centres[j] = value_at_share(few.observed(j), 0.5);
    }
    std::vector<double> squares(centres.size());
    for (size_t row = 0; row < sample.rows(); ++row) {
      double total = 0;
      for (size_t j = 0; j < centres.size(); ++j) {
        const Axis& axis = space.axes[j];
        const double off =
            axis.categorical ? axis.mismatch : axis.difference(centres[j], sample[row][j]);
        total += squares[j] = off * off;
      }
      lengths.push_back(std::sqrt(total));
      const double share = 1 / std::max(total, std::numeric_limits<double>::min());
      for (size_t j = 0; j < centres.size(); ++j) spreads[j] += squares[j] * share;
    }
  }
};

// The Frobenius norm of R R' - I: how far the rows of R are from orthonormal.
double skew_of(const Matrix& turn) {
  const Matrix product = cross_product(turn);
  double sum = 0;
  for (size_t i = 0; i < product.rows(); ++i) {
    for (size_t j = 0; j < product.columns(); ++j) {
      const double off = product[i][j] - (i == j ? 1 : 0);
      sum += off * off;
    }
  }
  return std::sqrt(sum);
}

}  // namespace

Frame::Frame(const Ruler& ruler, const Kernels& kernels, const Positions& points, bool may_turn)
    : kernels_(&kernels), sources_(all_positions(ruler.rows->columns())) {
  const Space& space = *ruler.space;
  const std::vector<uint8_t> gappy = axes_with_gaps(*ruler.rows);
  // The eigenvectors cost about as much as searching among 40 rows an axis.
  may_turn = may_turn && space.metric == Metric::euclidean && axes() <= most_turned &&
             points.size() >= 40 * axes();
  const size_t sampled = may_turn ? std::max<size_t>(256, 6 * axes()) : 128;
  const Matrix sample = ruler.rows->take(evenly_spread(points, sampled));
  const Survey survey(space, sample);

  const auto section = [&](uint32_t j) {
    return space.axes[j].categorical ? 2 : may_turn ? gappy[j] : 1;
  };
  std::stable_sort(sources_.begin(), sources_.end(), [&](uint32_t a, uint32_t b) {
    return section(a) != section(b) ? section(a) < section(b)
                                    : survey.spreads[a] > survey.spreads[b];
  });
  centres_ = take(survey.centres, sources_);
  const double typical = value_at_share(survey.lengths, 0.5);
  scale_ = typical > 0 ? 1 / std::clamp(typical, 1e-120, 1e160) : 1;

  layout_.metric = space.metric;
  for (const uint32_t j : sources_) {
    const Axis& axis = space.axes[j];
    layout_.axes.push_back({axis.categorical ? 0 : to_filter(axis.fill - survey.centres[j]),
                            to_filter(std::abs(ruler.gaps[j]))});
    turned_ += section(j) == 0 ? 1 : 0;
    layout_.numeric += axis.categorical ? 0 : 1;
    layout_.stored_gaps |= !axis.categorical && gappy[j] != 0;
  }
  const double skew = turned_ > 1 ? find_turn(sample, survey.lengths) : 0;
  if (turn_.empty()) turned_ = 0;
  cut_stages(Stage::Kind::complete, 0, turned_);
  cut_stages(Stage::Kind::gappy, turned_, layout_.numeric);
  cut_stages(Stage::Kind::categorical, layout_.numeric, axes());

  const size_t fewest_narrowed = 12;
  if (!kernels.narrows || axes() < fewest_narrowed) layout_.pairs = 0;
  const double radius = 4 * value_at_share(survey.lengths, 0.95) * scale_;
  layout_.step = static_cast<float>(std::clamp(radius, 1.0, 1e3)) / narrow_radius;
  bound_errors(skew);
}

// Sets turn_, unless the axes are about as good as they are, and returns its skew.
double Frame::find_turn(const Matrix& sample, const std::vector<double>& lengths) {
  Matrix centred(sample.rows(), turned_);
  std::vector<double> mean(turned_);
  for (size_t row = 0; row < sample.rows(); ++row) {
    const double shrink = scale_ / std::max(1.0, lengths[row] * scale_ / 3);  // tames wild rows
    for (size_t j = 0; j < turned_; ++j) {
      centred[row][j] = (sample[row][sources_[j]] - centres_[j]) * shrink;
      mean[j] += centred[row][j] / static_cast<double>(sample.rows());
    }
  }
  for (size_t row = 0; row < sample.rows(); ++row) {
    for (size_t j = 0; j < turned_; ++j) centred[row][j] -= mean[j];
  }
  const Matrix scatter = cross_product(centred);
  double diagonal = 0;
  double all = 0;
  double trace = 0;
  for (size_t i = 0; i < turned_; ++i) {
    trace += scatter[i][i];
    diagonal += scatter[i][i] * scatter[i][i];
    all += std::inner_product(scatter[i], scatter[i] + turned_, scatter[i], 0.0);
  }
  const double by_chance = trace * trace / static_cast<double>(sample.rows());
  if (!(all - diagonal - by_chance > 10 * 0.01 * diagonal)) return 0;

  const Matrix vectors = symmetric_spectrum(scatter).vectors;
  const double skew = skew_of(vectors);
  if (!(skew < 1e-9)) return 0;
  const size_t padded = (turned_ + widest_vector - 1) / widest_vector * widest_vector;
  turn_.resize(turned_ * padded);
  for (size_t out = 0; out < turned_; ++out) {
    for (size_t in = 0; in < turned_; ++in)
      turn_[in * padded + out] = static_cast<float>(vectors[out][in]);
  }
  return skew;
}

// Stages grow, since the later axes rule out less, up to what stays in the nearest cache.
void Frame::cut_stages(Stage::Kind kind, size_t first, size_t end) {
  const size_t shortest = kind == Stage::Kind::complete ? 8 : 32;
  const size_t longest = 48;
  for (size_t at = first; at < end;) {
    size_t count = std::clamp(at - first, shortest, longest);
    if (end - at < count + count / 2) count = end - at;
    const bool boxed = kind != Stage::Kind::complete || at < 32;
    layout_.stages.push_back({kind, boxed, static_cast<uint32_t>(at), static_cast<uint32_t>(count),
                              static_cast<uint32_t>(layout_.pairs)});
    layout_.pairs += (count + 1) / 2;
    at += count;
  }
}

void Frame::bound_errors(double skew) {
  constexpr double rounding = 0x1p-24;
  const auto count = static_cast<double>(axes());
  const auto turned = static_cast<double>(turned_);
  const double embedding = 1.1 * rounding * (1 + (turned + 2) * std::sqrt(turned));
  const double relative = embedding + skew + 1.1 * rounding * (count + 16);
  growth_ = static_cast<float>(1 + 4 * relative);
  slack_by_norm_ = static_cast<float>(2.2 * embedding);
  // For what underflows: in floats here, and in the exact distance's doubles.
  least_slack_ = static_cast<float>(1e-16 + 1e-158 * scale_);
  narrow_slack_ =
      static_cast<float>(1.1 * layout_.step * (is_squared() ? std::sqrt(count) : count));
}

float Frame::to_filter(double distance) const {
  return static_cast<float>(std::clamp<double>(distance * scale_, -ceiling, ceiling));
}

bool Frame::takes(const double* query) const {
  bool complete = true;
  for (size_t j = 0; j < turned_; ++j) complete &= !is_missing(query[sources_[j]]);
  return complete;
}

void Frame::embed(const Matrix& rows, const uint32_t* chosen, size_t count, float* embedded) const {
  const size_t size = axes();
  const size_t numeric = layout_.numeric;
  for (size_t i = 0; i < count; ++i) {
    const double* row = rows[chosen[i]];
    float* cells = embedded + i * size;
    for (size_t j = 0; j < numeric; ++j) cells[j] = to_filter(row[sources_[j]] - centres_[j]);
    for (size_t j = numeric; j < size; ++j) cells[j] = static_cast<float>(row[sources_[j]]);
  }
  if (turned_ > 0) kernels_->turn(turn_.data(), turned_, embedded, count, size);
}

}  // namespace odx::search
