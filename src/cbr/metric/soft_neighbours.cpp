#include "cbr/metric/soft_neighbours.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "cbr/metric/grid.hpp"
#include "detectors/cells/lanes.hpp"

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

// A run of cases. Compilers take a comparison of such wide vectors apart, so masks come from signs.
using RunFloats = float __attribute__((vector_size(soft_run * sizeof(float))));
using RunInts = int32_t __attribute__((vector_size(soft_run * sizeof(int32_t))));
struct FloatRun {
  RunFloats all;
};
ODX_LANEWISE FloatRun run_at(const float* place) {
  FloatRun run;
  std::memcpy(&run.all, place, sizeof run.all);
  return run;
}
ODX_LANEWISE void put_run(float* place, const FloatRun& run) {
  std::memcpy(place, &run.all, sizeof run.all);
}

// 2^x is a power of two, made in the exponent's bits, times a polynomial in what is left.
template <class Floats, class Ints>
ODX_LANEWISE void exponentiate(Floats& x) {
  constexpr int32_t reach = 0x42700000;  // the bits of 60
  const auto bits = (Ints)(x * 1.442695F);
  const Ints beyond = (bits & INT32_MAX) - reach;
  x = (Floats)((bits & INT32_MIN) | (reach + (beyond & (beyond >> 31))));
  const Ints exponent = __builtin_convertvector(x + 127.5F, Ints);
  const Floats r = x - __builtin_convertvector(exponent - 127, Floats);
  const Floats rest = 1 + r * (0.6931242F + r * (0.2402265F + r * (0.0559064F + r * 0.0096663F)));
  x = rest * (Floats)(exponent << 23);
}

float gap_difference(const SoftAxis& axis, float query) {
  return std::sqrt((query - axis.fill) * (query - axis.fill) + axis.cost * axis.cost);
}

// For the cases from `from` up to `to`.
template <Metric metric>
ODX_LANEWISE void add_differences(const SoftAxis& axis, float query, size_t from, size_t to,
                                  float* sums) {
  const float* stored = axis.coordinates.data();
  const auto add = [&](size_t i, const RunInts& bits) {
    const auto d = (RunFloats)bits;
    put_run(sums + i, {run_at(sums + i).all + (metric == Metric::manhattan ? d : d * d)});
  };
  const RunFloats at = query - RunFloats{};
  if (axis.categorical) {
    const auto cost = (RunInts)(axis.cost - RunFloats{});
    for (size_t i = from; i < to; i += soft_run) {
      const RunInts size = (RunInts)(run_at(stored + i).all - at) & INT32_MAX;
      add(i, cost & (-size >> 31));
    }
  } else if (axis.has_gaps) {
    const auto gap = (RunInts)(gap_difference(axis, query) - RunFloats{});
    for (size_t i = from; i < to; i += soft_run) {
      const RunInts size = (RunInts)(run_at(stored + i).all - at) & INT32_MAX;
      const RunInts absent = (0x7F800000 - size) >> 31;
      add(i, (gap & absent) | (size & ~absent));
    }
  } else {
#pragma GCC unroll 4
    for (size_t i = from; i < to; i += soft_run) {
      add(i, (RunInts)(run_at(stored + i).all - at) & INT32_MAX);
    }
  }
}

// `pulls` has only the lanes that are `pulled`. Under the Euclidean metric, they have been divided
// by their distances.
template <Metric metric>
void add_slopes(SoftAxis& axis, size_t query, const float* pulls, const Positions& pulled) {
  const auto next_pull = [&] { return floats_at(std::exchange(pulls, pulls + soft_width)); };
  constexpr bool is_manhattan = metric == Metric::manhattan;
  const float* stored = axis.coordinates.data();
  const float at = stored[query];
  SoftFloats total{};
  if (axis.categorical) {
    for (const uint32_t i : pulled) {
      total += only_where(floats_at(stored + i) != at, next_pull());
    }
    axis.cost_slope += sum_of(total) * (is_manhattan ? 1 : axis.cost);
    return;
  }
  float* slopes = axis.coordinate_slopes.data();
  SoftFloats on_gaps{};
  if (is_manhattan && !axis.has_gaps) {
    for (const uint32_t i : pulled) {
      const SoftFloats offset = floats_at(stored + i) - at;
      const SoftFloats slope =
          only_where(offset != 0, floats_of(bits_of(next_pull()) ^ (bits_of(offset) & INT32_MIN)));
      put_floats(slopes + i, floats_at(slopes + i) + slope);
      total += slope;
    }
    slopes[query] -= sum_of(total);
    return;
  }
  for (const uint32_t i : pulled) {
    const SoftFloats pull = next_pull();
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

// Pulls sum to zero, since a distance that all neighbours share changes no vote. Without the faint
// ones they do not, and an axis on which every other patient is far away would grow without end.
void balance_pulls(float* pulls, Positions& pulled) {
  SoftFloats inward{};
  SoftFloats outward{};
  for (const uint32_t i : pulled) {
    const SoftFloats pull = floats_at(pulls + i);
    inward += only_where(pull > 0, pull);
    outward -= only_where(pull < 0, pull);
  }
  const float matched = std::min(sum_of(inward), sum_of(outward));
  if (matched == 0) return pulled.clear();
  const SoftFloats in_factor = SoftFloats{} + matched / sum_of(inward);
  const SoftFloats out_factor = SoftFloats{} + matched / sum_of(outward);
  for (const uint32_t i : pulled) {
    const SoftFloats pull = floats_at(pulls + i);
    put_floats(pulls + i, pull * (pull > 0 ? in_factor : out_factor));
  }
}

}  // namespace

float portable_exp(float x) {
  SoftFloats lanes = SoftFloats{} + x;
  exponentiate<SoftFloats, SoftInts>(lanes);
  return lanes[0];
}

SoftNeighbours::SoftNeighbours(Metric metric, std::vector<int32_t> outcomes,
                               std::vector<int32_t> patients)
    : metric_(metric),
      size_(outcomes.size()),
      outcomes_(std::move(outcomes)),
      patients_(std::move(patients)) {
  const size_t padded = (size_ + soft_run - 1) / soft_run * soft_run;
  outcomes_.resize(padded, -1);
  patients_.resize(padded, -1);
  for (View& view : views_) {
    view.distances.resize(padded);
    view.pulls.resize(padded);
  }
}

void SoftNeighbours::learn_from(const std::vector<SoftQuery>& queries,
                                std::vector<SoftAxis>& axes) {
  for (size_t first = 0; first < queries.size(); first += group_size) {
    const size_t count = std::min(group_size, queries.size() - first);
    for (size_t q = 0; q < count; ++q) views_[q].query = queries[first + q];
    if (metric_ == Metric::manhattan) {
      learn<Metric::manhattan>(count, axes);
    } else {
      learn<Metric::euclidean>(count, axes);
    }
  }
}

template <Metric metric>
void SoftNeighbours::measure(size_t count, const std::vector<SoftAxis>& axes) {
  constexpr size_t stretch = 256;  // cases, so that the group's sums stay in the nearest cache
  with_wide_vectors([&] {
    for (size_t from = 0; from < padded_size(); from += stretch) {
      const size_t to = std::min(from + stretch, padded_size());
      for (size_t q = 0; q < count; ++q) {
        const int32_t patient = patients_[views_[q].query.at];
        float* distances = views_[q].distances.data();
        for (size_t i = from; i < to; i += soft_width) {
          const SoftInts barred = lanes_at<SoftInts>(&patients_[i]) == patient;
          put_floats(distances + i, only_where(barred, SoftFloats{} + out_of_reach));
        }
      }
      for (const SoftAxis& axis : axes) {
        for (size_t q = 0; q < count; ++q) {
          const float at = axis.coordinates[views_[q].query.at];
          if (!std::isnan(at))
            add_differences<metric>(axis, at, from, to, views_[q].distances.data());
        }
      }
    }
  });
}

template <Metric metric>
void SoftNeighbours::learn(size_t count, std::vector<SoftAxis>& axes) {
  // Each pull costs a step on every axis, so a wide table follows only the stronger ones.
  const float least_pull = axes.size() < many_features ? 1e-4F : 5e-3F;
  measure<metric>(count, axes);
  for (size_t q = 0; q < count; ++q) {
    View& view = views_[q];
    float* distances = view.distances.data();
    float* pulls = view.pulls.data();
    std::fill(distances + size_, distances + padded_size(), out_of_reach);
    for (size_t i = 0; metric == Metric::euclidean && i < size_; ++i) {
      if (distances[i] < out_of_reach) distances[i] = std::sqrt(distances[i] + 1e-12F);
    }
    weigh_neighbours(view, least_pull);
    float* packed = pulls;
    for (const uint32_t i : view.pulled) {
      const SoftFloats pull = floats_at(pulls + i) * view.query.weight;
      put_floats(packed, metric == Metric::euclidean ? pull / floats_at(distances + i) : pull);
      packed += soft_width;
    }
  }
  for (SoftAxis& axis : axes) {
    for (size_t q = 0; q < count; ++q) {
      const View& view = views_[q];
      if (view.pulled.empty() || std::isnan(axis.coordinates[view.query.at])) continue;
      add_slopes<metric>(axis, view.query.at, view.pulls.data(), view.pulled);
    }
  }
}

// The loss is -log(chance + slack): the slack keeps a mislabelled case from pulling without end.
void SoftNeighbours::weigh_neighbours(View& view, float least_pull) const {
  constexpr float slack = 0.01F;
  const size_t size = padded_size();
  const float* distances = view.distances.data();
  float* pulls = view.pulls.data();
  view.pulled.clear();
  std::array<SoftFloats, soft_run / soft_width> least{};
  least.fill(SoftFloats{} + out_of_reach);
  for (size_t i = 0; i < size; i += soft_run) {
#pragma GCC unroll 4
    for (size_t part = 0; part < soft_run / soft_width; ++part) {
      const SoftFloats distance = floats_at(distances + i + part * soft_width);
      least[part] = distance < least[part] ? distance : least[part];
    }
  }
  float nearest = out_of_reach;
  for (const SoftFloats each : least)
    nearest = std::min({nearest, each[0], each[1], each[2], each[3]});
  if (nearest >= out_of_reach) return;

  with_wide_vectors([&] {
    for (size_t i = 0; i < size; i += soft_run) {
      FloatRun says{nearest - run_at(distances + i).all};
      exponentiate<RunFloats, RunInts>(says.all);
      put_run(pulls + i, says);
    }
  });
  const auto agrees = [outcomes = outcomes_.data(), own = outcomes_[view.query.at]](size_t i) {
    return lanes_at<SoftInts>(outcomes + i) == own;
  };
  SoftFloats all{};
  SoftFloats agreeing{};
  for (size_t i = 0; i < size; i += soft_width) {
    all += floats_at(pulls + i);
    agreeing += only_where(agrees(i), floats_at(pulls + i));
  }
  const float chance = sum_of(agreeing) / sum_of(all);
  const float unit = 1 / (sum_of(all) * (chance + slack));
  const SoftFloats towards = SoftFloats{} + unit * (1 - chance);
  const SoftFloats away = SoftFloats{} - unit * chance;
  // With no branch, which a CPU could not predict.
  view.pulled.resize(size / soft_width);
  size_t kept = 0;
  for (uint32_t i = 0; i < size; i += soft_width) {
    const SoftFloats pull = floats_at(pulls + i) * (agrees(i) ? towards : away);
    put_floats(pulls + i, pull);
    view.pulled[kept] = i;
    kept += sum_of(size_of(pull)) > least_pull ? 1 : 0;
  }
  view.pulled.resize(kept);
  balance_pulls(pulls, view.pulled);
}

}  // namespace odx
