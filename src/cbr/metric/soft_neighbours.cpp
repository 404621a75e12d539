#include "cbr/metric/soft_neighbours.hpp"

#include <algorithm>
#include <cstring>

namespace odx {
namespace {

constexpr size_t soft_width = 4;
using SoftFloats = float __attribute__((vector_size(soft_width * sizeof(float))));
using SoftInts = int32_t __attribute__((vector_size(soft_width * sizeof(int32_t))));

constexpr float out_of_reach = 1e30F;

template <class Lanes, class Element>
Lanes lanes_at(const Element* place) {
  Lanes lanes;
  std::memcpy(&lanes, place, sizeof lanes);
  return lanes;
}
SoftFloats floats_at(const float* place) { return lanes_at<SoftFloats>(place); }
void put_floats(float* place, SoftFloats lanes) { std::memcpy(place, &lanes, sizeof lanes); }
SoftInts bits_of(SoftFloats lanes) { return lanes_at<SoftInts>(&lanes); }
SoftFloats floats_of(SoftInts bits) { return lanes_at<SoftFloats>(&bits); }
SoftFloats only_where(SoftInts mask, SoftFloats lanes) { return floats_of(mask & bits_of(lanes)); }
SoftFloats size_of(SoftFloats lanes) { return floats_of(bits_of(lanes) & INT32_MAX); }
SoftInts are_absent(SoftFloats lanes) { return bits_of(size_of(lanes)) > 0x7F800000; }
float sum_of(SoftFloats lanes) { return (lanes[0] + lanes[1]) + (lanes[2] + lanes[3]); }

// 2^x is a power of two, made in the exponent's bits, times a polynomial in what is left.
SoftFloats exp_of(SoftFloats x) {
  constexpr float reach = 60;
  x *= 1.442695F;
  x = x < -reach ? SoftFloats{} - reach : x;
  x = x > reach ? SoftFloats{} + reach : x;
  const SoftInts exponent = __builtin_convertvector(x + 127.5F, SoftInts);
  const SoftFloats r = x - __builtin_convertvector(exponent - 127, SoftFloats);
  const SoftFloats rest =
      1 + r * (0.6931242F + r * (0.2402265F + r * (0.0559064F + r * 0.0096663F)));
  return rest * floats_of(exponent << 23);
}

float gap_difference(const SoftAxis& axis, float query) {
  return std::sqrt((query - axis.fill) * (query - axis.fill) + axis.cost * axis.cost);
}

template <Metric metric>
void add_differences(const SoftAxis& axis, float query, std::vector<float>& sums) {
  const auto add = [size = sums.size(), sum = sums.data(),
                    stored = axis.coordinates.data()](const auto& difference) {
    for (size_t i = 0; i < size; i += soft_width) {
      const SoftFloats d = difference(floats_at(stored + i));
      put_floats(sum + i, floats_at(sum + i) + (metric == Metric::manhattan ? d : d * d));
    }
  };
  if (axis.categorical) {
    const SoftFloats cost = SoftFloats{} + axis.cost;
    add([=](SoftFloats stored) { return only_where(stored != query, cost); });
  } else if (axis.has_gaps) {
    const SoftFloats gap = SoftFloats{} + gap_difference(axis, query);
    add([=](SoftFloats stored) { return are_absent(stored) ? gap : size_of(stored - query); });
  } else {
    add([=](SoftFloats stored) { return size_of(stored - query); });
  }
}

// Under the Euclidean metric, `pulls` have been divided by their distances.
template <Metric metric>
void add_slopes(SoftAxis& axis, size_t query, const float* pulls, const Positions& pulled) {
  constexpr bool is_manhattan = metric == Metric::manhattan;
  const float* stored = axis.coordinates.data();
  const float at = stored[query];
  SoftFloats total{};
  if (axis.categorical) {
    for (const uint32_t i : pulled) {
      total += only_where(floats_at(stored + i) != at, floats_at(pulls + i));
    }
    axis.cost_slope += sum_of(total) * (is_manhattan ? 1 : axis.cost);
    return;
  }
  float* slopes = axis.coordinate_slopes.data();
  SoftFloats on_gaps{};
  for (const uint32_t i : pulled) {
    const SoftFloats pull = floats_at(pulls + i);
    const SoftFloats offset = floats_at(stored + i) - at;
    const SoftInts absent = are_absent(offset);
    const SoftFloats slope = is_manhattan
                                 ? only_where(offset > 0, pull) - only_where(offset < 0, pull)
                                 : only_where(~absent, pull * offset);
    put_floats(slopes + i, floats_at(slopes + i) + slope);
    total += slope;
    on_gaps += only_where(absent, pull);
  }
  const float gap_pull = sum_of(on_gaps) / (is_manhattan ? gap_difference(axis, at) : 1);
  slopes[query] += gap_pull * (at - axis.fill) - sum_of(total);
  axis.fill_slope -= gap_pull * (at - axis.fill);
  axis.cost_slope += gap_pull * axis.cost;
}

}  // namespace

float portable_exp(float x) { return exp_of(SoftFloats{} + x)[0]; }

SoftNeighbours::SoftNeighbours(Metric metric, std::vector<int32_t> outcomes,
                               std::vector<int32_t> patients)
    : metric_(metric),
      size_(outcomes.size()),
      outcomes_(std::move(outcomes)),
      patients_(std::move(patients)) {
  const size_t padded = (size_ + soft_width - 1) / soft_width * soft_width;
  outcomes_.resize(padded, -1);
  patients_.resize(padded, -1);
  distances_.resize(padded);
  pulls_.resize(padded);
}

void SoftNeighbours::learn_from(size_t query, float weight, std::vector<SoftAxis>& axes) {
  if (metric_ == Metric::manhattan) {
    learn<Metric::manhattan>(query, weight, axes);
  } else {
    learn<Metric::euclidean>(query, weight, axes);
  }
}

template <Metric metric>
void SoftNeighbours::learn(size_t query, float weight, std::vector<SoftAxis>& axes) {
  for (size_t i = 0; i < padded_size(); i += soft_width) {
    const SoftInts barred = lanes_at<SoftInts>(&patients_[i]) == patients_[query];
    put_floats(&distances_[i], only_where(barred, SoftFloats{} + out_of_reach));
  }
  std::fill(distances_.begin() + static_cast<ptrdiff_t>(size_), distances_.end(), out_of_reach);
  for (const SoftAxis& axis : axes) {
    const float at = axis.coordinates[query];
    if (!std::isnan(at)) add_differences<metric>(axis, at, distances_);
  }
  if (metric == Metric::euclidean) {
    for (float& distance : distances_) {
      if (distance < out_of_reach) distance = std::sqrt(distance + 1e-12F);
    }
  }
  if (!weigh_neighbours(query)) return;
  for (const uint32_t i : pulled_) put_floats(&pulls_[i], floats_at(&pulls_[i]) * weight);
  if (metric == Metric::euclidean) {
    for (const uint32_t i : pulled_) {
      put_floats(&pulls_[i], floats_at(&pulls_[i]) / floats_at(&distances_[i]));
    }
  }
  for (SoftAxis& axis : axes) {
    if (std::isnan(axis.coordinates[query])) continue;
    add_slopes<metric>(axis, query, pulls_.data(), pulled_);
  }
}

// The loss is -log(chance + slack): the slack keeps a mislabelled case from pulling without end.
bool SoftNeighbours::weigh_neighbours(size_t query) {
  constexpr float slack = 0.01F;
  constexpr float least_pull = 1e-4F;
  SoftFloats least = SoftFloats{} + out_of_reach;
  for (size_t i = 0; i < padded_size(); i += soft_width) {
    const SoftFloats distance = floats_at(&distances_[i]);
    least = distance < least ? distance : least;
  }
  const float nearest = std::min({least[0], least[1], least[2], least[3]});
  if (nearest >= out_of_reach) return false;

  const auto agrees = [&](size_t i) {
    return lanes_at<SoftInts>(&outcomes_[i]) == outcomes_[query];
  };
  SoftFloats all{};
  SoftFloats agreeing{};
  for (size_t i = 0; i < padded_size(); i += soft_width) {
    const SoftFloats say = exp_of(nearest - floats_at(&distances_[i]));
    put_floats(&pulls_[i], say);
    all += say;
    agreeing += only_where(agrees(i), say);
  }
  const float chance = sum_of(agreeing) / sum_of(all);
  const float unit = 1 / (sum_of(all) * (chance + slack));
  const SoftFloats towards = SoftFloats{} + unit * (1 - chance);
  const SoftFloats away = SoftFloats{} - unit * chance;
  pulled_.clear();
  for (uint32_t i = 0; i < padded_size(); i += soft_width) {
    const SoftFloats pull = floats_at(&pulls_[i]) * (agrees(i) ? towards : away);
    put_floats(&pulls_[i], pull);
    if (sum_of(size_of(pull)) > least_pull) pulled_.push_back(i);
  }
  balance_pulls();
  return !pulled_.empty();
}

// Pulls sum to zero, since a distance that all neighbours share changes no vote. Without the faint
// ones they do not, and an axis on which every other patient is far away would grow without end.
void SoftNeighbours::balance_pulls() {
  SoftFloats inward{};
  SoftFloats outward{};
  for (const uint32_t i : pulled_) {
    const SoftFloats pull = floats_at(&pulls_[i]);
    inward += only_where(pull > 0, pull);
    outward -= only_where(pull < 0, pull);
  }
  const float matched = std::min(sum_of(inward), sum_of(outward));
  if (matched == 0) return pulled_.clear();
  const SoftFloats in_factor = SoftFloats{} + matched / sum_of(inward);
  const SoftFloats out_factor = SoftFloats{} + matched / sum_of(outward);
  for (const uint32_t i : pulled_) {
    const SoftFloats pull = floats_at(&pulls_[i]);
    put_floats(&pulls_[i], pull * (pull > 0 ? in_factor : out_factor));
  }
}

}  // namespace odx
