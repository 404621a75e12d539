#include "cbr/classifiers/densities.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/quantiles.hpp"

namespace odx {
namespace {

constexpr double student_freedom = 5;
constexpr double student_power = (student_freedom + 1) / 2;
constexpr double clipped_at = 3;  // robust SDs from the class's median
constexpr size_t most_counts = 50'000'000;

// The median step between neighbouring distinct values: what rounding may hide.
double resolution_of(std::vector<double> values) {
  const std::vector<ValueCount> counts = value_counts(std::move(values));
  return counts.size() < 2 ? 1 : std::min(median_gap(counts, 0, counts.size()), 2.0);
}

// The share to keep of a difference with this sampling variance: none if it is no more than
// Akaike's criterion expects of noise, and nearly all if it is clear (Breiman's garrote, 1995).
double believed_share(double difference, double noise) {
  return difference * difference > 2 * noise ? 1 - 2 * noise / (difference * difference) : 0;
}

}  // namespace

Densities::Densities(const Precedents& precedents, const Fences& fences, bool normal,
                     const Context& context)
    : precedents_(&precedents),
      fences_(&fences),
      normal_(normal),
      width_(precedents.width()),
      class_sizes_(precedents.class_sizes().begin(), precedents.class_sizes().end()),
      overall_(width_),
      estimates_(precedents.class_count() * width_) {
  is_rare_.resize(precedents.class_count());
  for (const uint32_t c : precedents.rare_classes()) is_rare_[c] = 1;
  size_t counts = 0;
  for (size_t j = 0; j < width_; ++j) {
    overall_[j].first_count = counts;
    counts += precedents.category_count(j) * (precedents.class_count() + 1);
  }
  if (counts > most_counts) {
    fail(Fault::limit, "naive Bayes would count ", counts, " pairs of a category and an outcome, ",
         "and the limit is ", most_counts, ": leave out the columns with most categories");
  }
  counts_.resize(counts);
  const std::vector<Positions> members = precedents.cases_by_class();
  parallel_for(context, "estimating densities", width_, 1, [&](size_t j, size_t, size_t) {
    if (precedents.scale(j).categorical) {
      estimate_categorical(j);
    } else {
      estimate_numeric(j, members);
    }
    for (size_t c = 0; c < members.size(); ++c) update(c, j);
  });
}

void Densities::estimate_categorical(size_t feature) {
  const size_t all = precedents_->class_count();
  for (size_t i = 0; i < precedents_->size(); ++i) {
    add_cell(precedents_->classes()[i], feature, precedents_->values()[i][feature], 1);
  }
  for (size_t code = 0; code < precedents_->category_count(feature); ++code) {
    const bool is_seen = counts_[count_place(all, feature, static_cast<double>(code))] > 0;
    overall_[feature].categories += is_seen ? 1 : 0;
  }
}

void Densities::estimate_numeric(size_t feature, const std::vector<Positions>& members) {
  const Matrix& values = precedents_->values();
  Overall& overall = overall_[feature];
  overall.median = precedents_->scale(feature).median;
  overall.inverse_spread = std::min(1 / precedents_->scale(feature).spread, 1e300);
  std::vector<double> everyone;
  for (size_t c = 0; c < members.size(); ++c) {
    std::vector<double> own;
    for (const uint32_t i : members[c]) {
      if (!is_missing(values[i][feature])) own.push_back(standard(feature, values[i][feature]));
    }
    everyone.insert(everyone.end(), own.begin(), own.end());
    if (!normal_ && !own.empty()) {
      const std::vector<double> at = quantiles(own, {0.16, 0.5, 0.84});
      estimate(c, feature).low = at[1] - clipped_at * std::max(at[1] - at[0], 1.0);
      estimate(c, feature).high = at[1] + clipped_at * std::max(at[2] - at[1], 1.0);
    }
    for (const uint32_t i : members[c]) add_cell(c, feature, values[i][feature], 1);
  }
  Sums all;
  for (size_t c = 0; c < members.size(); ++c) {
    const Sums& own = estimate(c, feature).sums;
    all = {all.count + own.count, all.sum + own.sum, all.squares + own.squares};
  }
  overall.mean = all.sum / std::max(all.count, 1.0);
  overall.variance =
      (std::max(0.0, all.squares - all.sum * overall.mean) + 1) / std::max(all.count, 1.0);
  const double resolution = normal_ ? 1e-3 : std::max(1e-3, resolution_of(std::move(everyone)));
  overall.least_variance = resolution * resolution / 12;
}

size_t Densities::count_place(size_t outcome, size_t feature, double code) const {
  return overall_[feature].first_count + static_cast<size_t>(code) * (class_sizes_.size() + 1) +
         outcome;
}

void Densities::add_cell(size_t outcome, size_t feature, double value, double times) {
  if (is_missing(value)) return;
  Estimate& own = estimate(outcome, feature);
  if (precedents_->scale(feature).categorical) {
    own.sums.count += times;
    counts_[count_place(outcome, feature, value)] += static_cast<float>(times);
    counts_[count_place(class_sizes_.size(), feature, value)] += static_cast<float>(times);
  } else if (normal_ || !fences_->is_gross(feature, value, outcome)) {
    const double clipped = std::clamp(standard(feature, value), own.low, own.high);
    own.sums.count += times;
    own.sums.sum += times * clipped;
    own.sums.squares += times * clipped * clipped;
  }
}

// A class with too few values borrows the centre and the spread of the whole column.
void Densities::update(size_t outcome, size_t feature) {
  Estimate& own = estimate(outcome, feature);
  const double count = own.sums.count;
  if (precedents_->scale(feature).categorical) {
    own.log_peak = -std::log(std::max(1.0, count + overall_[feature].categories));
    return;
  }
  own.mean = count > 0 ? own.sums.sum / count : 0;
  const double squares = count > 1 ? std::max(0.0, own.sums.squares - own.sums.sum * own.mean) : 0;
  const double borrowed = normal_ && count > 1 ? 0 : 1;
  double variance = (squares + borrowed) / (std::max(count - 1, 0.0) + borrowed);
  const Overall& overall = overall_[feature];
  // By chance a rare class differs from the rest in every column, which would drown the one that
  // marks it.
  if (!normal_ && is_rare_[outcome] != 0 && count > 1) {
    const double shift = own.mean - overall.mean;
    const double spread = std::log(variance / overall.variance);
    const double kept = believed_share(shift, variance / count);
    own.mean = overall.mean + kept * shift;
    variance = overall.variance * std::exp(believed_share(spread, 2 / (count - 1)) * spread);
  }
  variance = std::max(variance, overall.least_variance);
  // Student's t is narrowed to have this variance too.
  own.sharpness = 1 / (variance * (normal_ ? 2 : student_freedom - 2));
  own.log_peak = -std::log(variance) / 2;
}

void Densities::leave_out(const Positions& cases) {
  for (const uint32_t i : cases) {
    const size_t outcome = precedents_->classes()[i];
    --class_sizes_[outcome];
    for (size_t j = 0; j < width_; ++j) {
      add_cell(outcome, j, precedents_->values()[i][j], -1);
      update(outcome, j);
    }
  }
}

void Densities::restore(const Positions& cases, const Densities& whole) {
  for (const uint32_t i : cases) {
    const size_t outcome = precedents_->classes()[i];
    ++class_sizes_[outcome];
    for (size_t j = 0; j < width_; ++j) {
      if (precedents_->scale(j).categorical) add_cell(outcome, j, precedents_->values()[i][j], 1);
      estimate(outcome, j) = whole.estimates_[outcome * width_ + j];
    }
  }
}

bool Densities::counts(size_t feature, double value) const {
  if (precedents_->scale(feature).is_watched) return false;
  if (is_missing(value)) return false;
  if (!precedents_->scale(feature).categorical) return true;
  return value < static_cast<double>(precedents_->category_count(feature)) &&
         counts_[count_place(class_sizes_.size(), feature, value)] > 0;
}

double Densities::log_density(size_t outcome, size_t feature, double value) const {
  const Estimate& own = estimates_[outcome * width_ + feature];
  if (precedents_->scale(feature).categorical) {
    return own.log_peak + std::log(counts_[count_place(outcome, feature, value)] + 1.0);
  }
  const double offset = standard(feature, value) - own.mean;
  const double square = offset * offset * own.sharpness;
  return own.log_peak - (normal_ ? square : student_power * std::log1p(square));
}

// Multiplies what it can, since a logarithm a cell would be most of the work.
double Densities::log_likelihood(size_t outcome, const double* row) const {
  double sum = 0;
  double tails = 1;
  double frequencies = 1;
  const auto settle = [&] {
    sum += std::log(frequencies) - student_power * std::log(tails);
    tails = 1;
    frequencies = 1;
  };
  for (const uint32_t j : precedents_->named_order()) {
    if (!counts(j, row[j])) continue;
    const Estimate& own = estimates_[outcome * width_ + j];
    sum += own.log_peak;
    if (precedents_->scale(j).categorical) {
      frequencies *= counts_[count_place(outcome, j, row[j])] + 1.0;
    } else {
      const double offset = standard(j, row[j]) - own.mean;
      const double square = offset * offset * own.sharpness;
      if (normal_) {
        sum -= square;
      } else {
        tails *= 1 + square;
      }
    }
    if (tails > 1e200 || frequencies > 1e200) settle();
  }
  settle();
  return sum;
}

}  // namespace odx
