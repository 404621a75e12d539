// What a mixture says of one row, and predicts for each cell from the row's others.
#pragma once

#include <array>
#include <vector>

#include "base/matrix.hpp"
#include "detectors/cells/mixture.hpp"
#include "detectors/cells/prediction.hpp"

namespace odx {

// A mixture's view of one row, with some cells integrated out. It is scratch space for one worker.
// A few hidden cells are eliminated from the precision. With many, it costs less to invert the
// covariance of the cells that are shown: the row is then sparse.
class Conditional {
 public:
  // Hides each row's missing cells. Several rows at once share the reading of the precision.
  template <size_t Count>
  ODX_LANEWISE static void compute(const Mixture& mixture, const double* const* rows,
                                   Conditional* views);
  ODX_LANEWISE void compute(const Mixture& mixture, const double* row) {
    compute<1>(mixture, &row, this);
  }
  ODX_LANEWISE void hide(const Mixture& mixture, uint32_t cell);
  const Positions& hidden() const { return hidden_; }
  bool is_sparse() const { return is_sparse_; }

  // How likely the row is under each lane, in proportion.
  ODX_LANEWISE Lanes likelihood() const {
    return square_root(squared_scale_ * whole_power(closeness(distance_), freedom())) + 1e-300;
  }
  // The weight that Student's t gives the row in a mean.
  ODX_LANEWISE Lanes pull() const {
    return static_cast<double>(freedom()) / (static_cast<double>(row_freedom) + distance_);
  }
  // Whether a cell that is not hidden lies beyond so many standard deviations, under the whole.
  bool is_beyond(size_t cell, double reach) const {
    return gradient_[cell][0] * gradient_[cell][0] > reach * reach * certainty_[cell][0];
  }
  // Fills target(cell) for each of `cells`, which are not hidden, from the others that are not.
  // `z` has the values, and `widths` their rounding's.
  template <class Target>
  ODX_LANEWISE void predict(const Positions& cells, const double* z, const double* widths,
                            const Target& target);

  // Fills the hidden cells of `offsets` with their conditional means. Not after `hide`.
  ODX_LANEWISE void impute(const Mixture& mixture);
  const Lanes* offsets() const { return offsets_.data(); }  // from the means
  // After that, adds `share` of the hidden cells' covariance to a triangle. For a sparse row it
  // adds the inverse covariance of the shown ones, from which that follows.
  ODX_LANEWISE void add_doubt(const Lanes& share, Lanes* triangle) const;
  // After that too, of the cell at a place among the hidden. `effect` was taken off its value.
  ODX_LANEWISE Prediction predict_hidden(const Mixture& mixture, size_t place, double effect,
                                         double width);

 private:
  size_t freedom() const { return row_freedom + offsets_.size() - hidden_.size(); }
  ODX_LANEWISE void start(const Mixture& mixture, const double* row);
  template <size_t Count, size_t Lines>
  ODX_LANEWISE static void multiply(const Mixture& mixture, size_t first, Conditional* views);
  ODX_LANEWISE void eliminate(const Mixture& mixture, size_t place);
  ODX_LANEWISE void marginalise(const Mixture& mixture);

  // A likelihood goes as this to the power of half the degrees of freedom.
  ODX_LANEWISE static Lanes closeness(const Lanes& distance) {
    const Lanes spread = static_cast<double>(row_freedom) + distance;
    // The floor keeps the power from underflowing.
    return greater(lane_min(spread) / spread, every_lane(1e-3));
  }
  // A row that is odd elsewhere is predicted less surely. At most twice the scale, or two gross
  // errors would excuse each other. `distance` and `freedom` are those of the cells that predict.
  ODX_LANEWISE static Lanes widened(const Lanes& variance, const Lanes& distance, size_t freedom,
                                    double width) {
    const Lanes doubt =
        (static_cast<double>(row_freedom) + distance) * (1 / static_cast<double>(freedom));
    return variance * lesser(doubt, every_lane(4)) + width * width * (1.0 / 12);
  }

  Positions hidden_;
  bool is_sparse_ = false;
  // Of a sparse row.
  Positions shown_;
  std::vector<Lanes> inverse_;

  std::vector<Lanes> offsets_;
  std::vector<Lanes> gradient_;   // the precision times the offsets
  std::vector<Lanes> certainty_;  // one over each cell's variance, given the others
  // The precision's row of each hidden cell, after the earlier ones.
  std::vector<Lanes> eliminated_;
  std::vector<Lanes> variances_;  // one over the pivot of each
  std::vector<Lanes> shifts_;
  std::vector<Lanes> covariance_;
  std::vector<Lanes> scratch_;  // by cell
  Lanes distance_{};            // Mahalanobis's, squared
  Lanes squared_scale_{};
};

void Conditional::start(const Mixture& mixture, const double* row) {
  const size_t width = mixture.width();
  if (offsets_.size() != width) {
    for (auto* figures : {&offsets_, &gradient_, &certainty_, &variances_, &shifts_, &scratch_}) {
      figures->resize(width);
    }
  }
  hidden_.clear();
  Lanes* offsets = offsets_.data();
  const Lanes* mean = mixture.mean.data();
  for (uint32_t j = 0; j < width; ++j) {
    offsets[j] = row[j] - mean[j];
    if (is_missing(row[j])) hidden_.push_back(j);
  }
  for (const uint32_t j : hidden_) offsets_[j] = Lanes{};
  distance_ = Lanes{};
  squared_scale_ = mixture.squared_scale;
  is_sparse_ = 5 * hidden_.size() > 2 * width;
  if (!is_sparse_) return;
  shown_.clear();
  for (uint32_t j = 0; j < width; ++j) {
    if (!is_missing(row[j])) shown_.push_back(j);
  }
}

// Some lines of the precision times each view's offsets, with the sums in registers.
template <size_t Count, size_t Lines>
void Conditional::multiply(const Mixture& mixture, size_t first, Conditional* views) {
  const size_t width = mixture.width();
  const Lanes* lines = &mixture.precision[first * width];
  std::array<const Lanes*, Count> offsets{};
  std::array<Lanes::Vector, Count * Lines> sums{};
#pragma GCC unroll 4
  for (size_t v = 0; v < Count; ++v) offsets[v] = views[v].offsets();
  for (size_t i = 0; i < width; ++i) {
#pragma GCC unroll 16
    for (size_t at = 0; at < Count * Lines; ++at)
      sums[at] += lines[at % Lines * width + i].all * offsets[at / Lines][i].all;
  }
#pragma GCC unroll 16
  for (size_t at = 0; at < Count * Lines; ++at) {
    Conditional& view = views[at / Lines];
    const size_t j = first + at % Lines;
    view.gradient_[j].all = sums[at];
    view.certainty_[j] = lines[at % Lines * width + j];
    view.distance_.all += sums[at] * offsets[at / Lines][j].all;
  }
}

template <size_t Count>
void Conditional::compute(const Mixture& mixture, const double* const* rows, Conditional* views) {
  for (size_t v = 0; v < Count; ++v) views[v].start(mixture, rows[v]);
  constexpr size_t lines = 4;
  const bool are_sparse =
      std::all_of(views, views + Count, [](auto& view) { return view.is_sparse_; });
  size_t j = are_sparse ? mixture.width() : 0;
  for (; j + lines <= mixture.width(); j += lines) multiply<Count, lines>(mixture, j, views);
  for (; j < mixture.width(); ++j) multiply<Count, 1>(mixture, j, views);
  for (Conditional* view = views; view != views + Count; ++view) {
    if (view->is_sparse_) view->marginalise(mixture);
    for (size_t place = 0; place < view->hidden_.size() && !view->is_sparse_; ++place)
      view->eliminate(mixture, place);
    view->distance_ = greater(view->distance_, Lanes{});
  }
}

void Conditional::hide(const Mixture& mixture, uint32_t cell) {
  hidden_.push_back(cell);
  if (is_sparse_) {
    shown_.erase(std::find(shown_.begin(), shown_.end(), cell));
    marginalise(mixture);
  } else {
    eliminate(mixture, hidden_.size() - 1);
  }
  distance_ = greater(distance_, Lanes{});
}

void Conditional::marginalise(const Mixture& mixture) {
  const size_t size = shown_.size();
  if (inverse_.size() < triangle_size(size)) inverse_.resize(triangle_size(size));
  Lanes* row = inverse_.data();
  for (size_t a = 0; a < size; row += ++a) {
    const Lanes* whole = &mixture.covariance[triangle_size(shown_[a])];
    for (size_t b = 0; b <= a; ++b) row[b] = whole[shown_[b]];
  }
  squared_scale_ = mixture.squared_share * invert(inverse_.data(), size, scratch_.data());
  distance_ = Lanes{};
  for (size_t a = 0; a < size; ++a) {
    Lanes sum{};
    for (size_t b = 0; b < size; ++b) sum += inverse_[triangle_place(a, b)] * offsets_[shown_[b]];
    gradient_[shown_[a]] = sum;
    certainty_[shown_[a]] = inverse_[triangle_place(a, a)];
    distance_ += sum * offsets_[shown_[a]];
  }
}

// Gaussian elimination of a hidden cell turns the precision into that of the others.
void Conditional::eliminate(const Mixture& mixture, size_t place) {
  const size_t width = mixture.width();
  const uint32_t cell = hidden_[place];
  if (eliminated_.size() < (place + 1) * width) eliminated_.resize(hidden_.size() * width);
  Lanes* own = &eliminated_[place * width];
  const Lanes* line = &mixture.precision[cell * width];
  size_t b = 0;
  for (; b + 2 <= place; b += 2, line = own) {
    const Lanes* earlier = &eliminated_[b * width];
    const Lanes factor = earlier[cell] * variances_[b];
    const Lanes next = earlier[width + cell] * variances_[b + 1];
    for (size_t j = 0; j < width; ++j)
      own[j] = line[j] - (factor * earlier[j] + next * earlier[width + j]);
  }
  // An odd one is taken off in the last pass.
  const Lanes* last = b < place ? &eliminated_[b * width] : line;
  const Lanes factor = b < place ? last[cell] * variances_[b] : Lanes{};
  const Lanes variance = 1 / (line[cell] - factor * last[cell]);
  const Lanes shift = gradient_[cell] * variance;
  variances_[place] = variance;
  shifts_[place] = shift;
  distance_ -= gradient_[cell] * shift;
  squared_scale_ *= variance;
  Lanes* gradient = gradient_.data();
  Lanes* certainty = certainty_.data();
  for (size_t j = 0; j < width; ++j) {
    const Lanes left = line[j] - factor * last[j];
    own[j] = left;
    gradient[j] -= shift * left;
    certainty[j] -= variance * left * left;
  }
}

// Each step is a pass over all the cells, so that the processor can overlap their long chains of
// arithmetic. Between passes, the prediction's members hold what they will be made from.
template <class Target>
void Conditional::predict(const Positions& cells, const double* z, const double* widths,
                          const Target& target) {
  const size_t others = freedom() - 1;
  for (const uint32_t cell : cells) {
    Prediction& own = target(cell);
    own.sharpness = 1 / certainty_[cell];
    own.location = gradient_[cell] * own.sharpness;
    own.weight = greater(distance_ - gradient_[cell] * own.location, Lanes{});
  }
  for (const uint32_t cell : cells) {
    Prediction& own = target(cell);
    const Lanes variance = own.sharpness;
    own.location = z[cell] - own.location;
    own.sharpness = widened(variance, own.weight, others, widths[cell]);
    own.weight = closeness(own.weight);
    scratch_[cell] = squared_scale_ * variance;
  }
  for (const uint32_t cell : cells) {
    Prediction& own = target(cell);
    own.weight = scratch_[cell] * whole_power(own.weight, others);
    own.sharpness = inverse_root(own.sharpness);
  }
  for (const uint32_t cell : cells) target(cell).weight = square_root(target(cell).weight) + 1e-300;
  for (const uint32_t cell : cells) {
    Lanes& weight = target(cell).weight;
    weight = weight * (1 / lane_sum(weight));
  }
}

void Conditional::impute(const Mixture& mixture) {
  if (is_sparse_) {
    for (const uint32_t cell : hidden_) {
      Lanes offset{};
      for (const uint32_t j : shown_)
        offset += mixture.covariance[triangle_place(cell, j)] * gradient_[j];
      offsets_[cell] = offset;
    }
    return;
  }
  const size_t width = offsets_.size();
  const size_t size = hidden_.size();
  if (covariance_.size() < size * size) covariance_.resize(size * size);
  Lanes* covariance = covariance_.data();
  for (size_t a = size; a-- > 0;) {
    // The slopes on the later cells wait in the part of the line that they will fill.
    Lanes* line = covariance + a * size;
    Lanes offset = 0 - shifts_[a];
    for (size_t c = a + 1; c < size; ++c) {
      line[c] = eliminated_[a * width + hidden_[c]] * variances_[a];
      offset -= line[c] * offsets_[hidden_[c]];
    }
    offsets_[hidden_[a]] = offset;
    Lanes variance = variances_[a];
    for (size_t b = a + 1; b < size; ++b) {
      Lanes sum{};
      for (size_t c = a + 1; c < size; ++c) sum -= line[c] * covariance[b * size + c];
      covariance[b * size + a] = sum;
      variance -= line[b] * sum;
    }
    line[a] = variance;
    for (size_t b = a + 1; b < size; ++b) line[b] = covariance[b * size + a];
  }
}

void Conditional::add_doubt(const Lanes& share, Lanes* triangle) const {
  const Positions& cells = is_sparse_ ? shown_ : hidden_;
  for (size_t a = 0; a < cells.size(); ++a) {
    Lanes* line = triangle + triangle_size(cells[a]);
    const Lanes* own = is_sparse_ ? &inverse_[triangle_size(a)] : &covariance_[a * cells.size()];
    for (size_t b = 0; b <= a; ++b) line[cells[b]] += share * own[b];
  }
}

Prediction Conditional::predict_hidden(const Mixture& mixture, size_t place, double effect,
                                       double width) {
  const uint32_t cell = hidden_[place];
  Lanes variance = is_sparse_ ? mixture.covariance[triangle_place(cell, cell)]
                              : covariance_[place * hidden_.size() + place];
  const Lanes* row = inverse_.data();
  for (size_t a = 0; a < shown_.size() && is_sparse_; row += ++a) {
    scratch_[a] = mixture.covariance[triangle_place(cell, shown_[a])];
    Lanes sum{};
    for (size_t b = 0; b < a; ++b) sum += row[b] * scratch_[b];
    variance -= (2 * sum + row[a] * scratch_[a]) * scratch_[a];
  }
  variance = greater(variance, every_lane(least_variance));
  const Lanes weight = likelihood();
  return {weight * (1 / lane_sum(weight)), mixture.mean[cell] + effect + offsets_[cell],
          inverse_root(widened(variance, distance_, freedom(), width))};
}

// Calls use(rows, views, count) for a few of `chosen` at a time. Views past the count are copies.
constexpr size_t rows_at_once = 4;
template <class Use>
ODX_LANEWISE void view_rows(const Mixture& mixture, const Matrix& rows, const Positions& chosen,
                            const Use& use) {
  std::array<Conditional, rows_at_once> views;
  for (size_t first = 0; first < chosen.size(); first += rows_at_once) {
    const size_t count = std::min(rows_at_once, chosen.size() - first);
    std::array<const double*, rows_at_once> cells{};
    for (size_t v = 0; v < rows_at_once; ++v) cells[v] = rows[chosen[first + v % count]];
    Conditional::compute<rows_at_once>(mixture, cells.data(), views.data());
    use(&chosen[first], views.data(), count);
  }
}

}  // namespace odx
