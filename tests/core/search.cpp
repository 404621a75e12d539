// Holds every back end and instruction set to a plain double loop, written from space.hpp.
#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <random>
#include <string>

#include "base/error.hpp"
#include "search/index.hpp"
#include "search/kernels.hpp"

#include "../trust/support/cmocka.hpp"
#include "environment.hpp"

namespace {

using namespace odx;
using Answer = std::vector<Neighbour>;
using Answers = std::vector<Answer>;

constexpr std::array<const char*, 3> instruction_sets = {"avx512", "avx2", "baseline"};

struct Trial {
  Space space;
  Matrix stored;
  std::vector<int32_t> patients;
  Matrix queries;
  std::vector<Exclusion> exclusions;
  Reach reach;

  int32_t patient(size_t row) const { return patients.empty() ? -1 : patients[row]; }
  Index index(const char* instruction_set) const {
    setenv("ODX_ISA", instruction_set, 1);
    return {space, stored, patients};
  }
};

// Draws trials that each mix a few kinds of mess.
class Mess {
 public:
  explicit Mess(uint64_t seed) : random_(seed) {}

  Trial trial() {
    Trial trial;
    const size_t axes = pick<size_t>({1, 2, 3, 3, 5, 9, 13, 16, 21, 40, 70});
    const size_t rows = pick<size_t>({0, 1, 2, 7, 30, 64, 65, 200, 700, 700, 1300, 1300});
    const size_t queries = 90;
    trial.space.metric = chance(0.6) ? Metric::euclidean : Metric::manhattan;
    Matrix all = shape(rows + queries, axes);
    trial.space.axes = settle_axes(all);
    spoil(all, rows);
    Positions order = all_positions(all.rows());
    trial.stored = all.take({order.begin(), order.end() - queries});
    trial.queries = all.take({order.end() - queries, order.end()});
    const size_t patients = pick<size_t>({0, 0, 0, 2, 20, 1000});
    for (size_t row = 0; patients > 0 && row < rows; ++row)
      trial.patients.push_back(below_or_none(patients));
    for (size_t query = 0; query < queries; ++query) {
      trial.exclusions.push_back({below_or_none(rows), below_or_none(patients)});
    }
    trial.reach.kind =
        pick({Reach::Kind::rows, Reach::Kind::rows, Reach::Kind::points, Reach::Kind::radius});
    trial.reach.k = pick<size_t>({1, 2, 5, 10, 10, 40, 150, 1100});
    return trial;
  }

  size_t below(size_t count) { return random_() % count; }

 private:
  double uniform() { return static_cast<double>(random_() >> 11U) * 0x1p-53; }
  double bell() { return (uniform() + uniform() + uniform() - 1.5) * 2; }
  bool chance(double share) { return uniform() < share; }
  int32_t below_or_none(size_t count) {
    return count == 0 || chance(0.2) ? -1 : static_cast<int32_t>(below(count));
  }
  template <class Value>
  Value pick(std::initializer_list<Value> values) {
    return values.begin()[below(values.size())];
  }

  // Noise round two common factors, perhaps on a lattice, perhaps in tight clusters far apart.
  Matrix shape(size_t rows, size_t axes) {
    const double noise = pick({1.0, 1.0, 0.3, 0.01});
    const double lattice = pick({0.0, 0.0, 0.0, 0.1, 1.7});
    const double apart = pick({0.0, 0.0, 0.0, 30.0, 1e4, 1e8});
    Matrix cells(rows, axes);
    for (size_t row = 0; row < rows; ++row) {
      const std::array<double, 2> factors = {bell() + apart * static_cast<double>(below(3)),
                                             bell()};
      for (size_t j = 0; j < axes; ++j) {
        const double value = (noise < 1 ? factors[j % 2] : 0) + noise * bell();
        cells[row][j] = lattice > 0 ? std::round(value / lattice) * lattice : value;
      }
    }
    return cells;
  }

  // Gives the columns units and offsets, and turns some into categories.
  std::vector<Axis> settle_axes(Matrix& cells) {
    const double unit = pick({1.0, 1.0, 1.0, 1e-3, 1e30, 1e-30, 1e-161});
    const double categorical = pick({0.0, 0.0, 0.0, 0.3, 1.0});
    std::vector<Axis> axes;
    for (size_t j = 0; j < cells.columns(); ++j) {
      const double offset = chance(0.1) ? 1.7e9 : 0;
      const size_t codes = pick<size_t>({2, 3, 10, 70000});
      axes.push_back({chance(categorical), unit * pick({0.0, 0.5, 1.0, 1.0, 3.0}),
                      (offset + bell()) * unit, unit * pick({0.0, 0.1, 1.0, 1.0}),
                      pick({0.0, 0.5, 1.0, 1.0})});
      for (size_t row = 0; row < cells.rows(); ++row) {
        double& cell = cells[row][j];
        cell = axes[j].categorical ? static_cast<double>(below(codes)) - 1 : (cell + offset) * unit;
      }
    }
    for (size_t wild = pick<size_t>({0, 0, 1, 30}); wild > 0; --wild) {
      const size_t j = below(axes.size());
      if (!axes[j].categorical)
        cells[below(cells.rows())][j] = pick({1e100, -1e100, 1e150, 3e14, 1e6, 200.0});
    }
    return axes;
  }

  // Blanks cells and copies rows.
  void spoil(Matrix& cells, size_t stored) {
    const std::array<double, 2> blank = {pick({0.0, 0.0, 0.0, 0.1, 0.6}), pick({0.0, 0.0, 0.1})};
    const size_t gappy_axes = chance(0.5) ? cells.columns() : 1;
    const double copied = pick({0.0, 0.0, 0.1, 0.9});
    for (size_t row = 0; row < cells.rows(); ++row) {
      for (size_t j = 0; j < (row < stored ? gappy_axes : cells.columns()); ++j) {
        if (chance(blank[row < stored ? 0 : 1])) cells[row][j] = missing_real;
      }
      if (row > 0 && chance(copied)) std::copy_n(cells[below(row)], cells.columns(), cells[row]);
    }
  }

  std::mt19937_64 random_;
};

// Adds in the order that docs/dev/search.md gives, so that even the last bits must agree.
double plain_distance(const Space& space, const double* query, const double* stored) {
  const bool squared = space.metric == Metric::euclidean;
  std::array<double, 8> lanes{};
  for (size_t j = 0; j < space.axes.size(); ++j) {
    const double difference =
        is_missing(query[j]) ? 0 : space.axes[j].difference(query[j], stored[j]);
    lanes[j % 8] += squared ? difference * difference : difference;
  }
  const double sum = ((lanes[0] + lanes[4]) + (lanes[2] + lanes[6])) +
                     ((lanes[1] + lanes[5]) + (lanes[3] + lanes[7]));
  return (squared ? std::sqrt(sum) : sum) * space.stretch(query);
}

Positions plain_earliest_equals(const Matrix& rows) {
  const auto same = [](double a, double b) { return a == b || (is_missing(a) && is_missing(b)); };
  Positions earliest(rows.rows());
  for (size_t row = 0; row < rows.rows(); ++row) {
    while (!std::equal(rows[row], rows[row] + rows.columns(), rows[earliest[row]], same))
      ++earliest[row];
  }
  return earliest;
}

bool comes_before(const Neighbour& a, const Neighbour& b) {
  return a.distance != b.distance ? a.distance < b.distance : a.row < b.row;
}

Answer plain_answer(const Trial& trial, const Positions& earliest, const double* query,
                    Exclusion exclusion) {
  Positions counts(earliest.size());
  for (uint32_t row = 0; row < earliest.size(); ++row) {
    counts[earliest[row]] += exclusion.covers(row, trial.patient(row)) ? 0 : 1;
  }
  Answer all;
  for (uint32_t row = 0; row < earliest.size(); ++row) {
    if (counts[row] > 0)
      all.push_back({plain_distance(trial.space, query, trial.stored[row]), row, counts[row]});
  }
  std::sort(all.begin(), all.end(), comes_before);
  double last = trial.reach.radius;
  size_t places = 0;
  for (const Neighbour& each : all) {
    if (trial.reach.kind == Reach::Kind::radius || places >= trial.reach.k) break;
    places += trial.reach.kind == Reach::Kind::rows ? each.count : each.distance > 0 ? 1 : 0;
    last = each.distance;
  }
  while (!all.empty() && !are_tied(last, all.back().distance)) all.pop_back();
  return all;
}

void assert_close(double found, double right, double tolerance = 1e-13) {
  if (!(std::abs(found - right) <= tolerance * right)) fail_msg("%.17g is not %.17g", found, right);
}

void assert_matches(const Answer& found, const Answer& right) {
  assert_int_equal(found.size(), right.size());
  if (!right.empty())
    assert_memory_equal(found.data(), right.data(), right.size() * sizeof right[0]);
}

void assert_same_bits(const Answers& found, const Answers& first) {
  for (size_t query = 0; query < first.size(); ++query) assert_matches(found[query], first[query]);
}

template <class Search>
Answers collect(size_t queries, size_t threads, const Search& search) {
  Context context;
  context.threads = threads;
  Answers answers(queries);
  Positions visits(queries);
  search(context, [&](size_t query, const Neighbourhood& found, size_t worker) {
    answers[query].assign(found.begin(), found.end());
    visits[query] += worker < worker_count(context, queries) ? 1 : 2;
  });
  assert_int_equal(std::count(visits.begin(), visits.end(), 1), queries);
  return answers;
}

Answers search_batch(const Index& index, const Trial& trial, size_t threads) {
  return collect(trial.queries.rows(), threads, [&](const Context& context, const Visit& visit) {
    index.search(trial.queries, trial.exclusions, trial.reach, context, visit);
  });
}

Answers search_self(const Index& index, const Trial& trial, size_t threads) {
  return collect(trial.stored.rows(), threads, [&](const Context& context, const Visit& visit) {
    index.search_self(trial.reach, context, visit);
  });
}

// A new index scans for the first queries, then turns to tiles of one, and perhaps to nanoflann.
Answers search_singly(const Index& index, const Trial& trial) {
  Answers answers;
  for (uint32_t query = 0; query < trial.queries.rows(); ++query) {
    answers.push_back(collect(1, 1, [&](const Context& context, const Visit& visit) {
      index.search(trial.queries.take({query}), {trial.exclusions[query]}, trial.reach, context,
                   visit);
    })[0]);
  }
  return answers;
}

// A radius at which a point lies, so that the tie at the edge is tried too.
void choose_radius(Trial& trial) {
  std::vector<double> distances;
  for (size_t row = 0; row < trial.stored.rows(); ++row) {
    distances.push_back(plain_distance(trial.space, trial.queries[0], trial.stored[row]));
  }
  std::sort(distances.begin(), distances.end());
  if (!distances.empty()) trial.reach.radius = distances[trial.reach.k % distances.size()];
}

void check_trial(const Trial& trial, size_t self_stride) {
  const Positions earliest = plain_earliest_equals(trial.stored);
  const Index first = trial.index("avx512");
  const Answers batch = search_batch(first, trial, 1);
  const Answers self = search_self(first, trial, 1);
  for (size_t query = 0; query < batch.size(); ++query) {
    assert_matches(batch[query],
                   plain_answer(trial, earliest, trial.queries[query], trial.exclusions[query]));
  }
  for (size_t row = 0; row < self.size(); row += self_stride) {
    const Exclusion own = {static_cast<int32_t>(row), trial.patient(row)};
    assert_matches(self[row], plain_answer(trial, earliest, trial.stored[row], own));
  }
  for (const char* instruction_set : instruction_sets) {
    const Index index = trial.index(instruction_set);
    assert_same_bits(search_singly(index, trial), batch);
    assert_same_bits(search_batch(index, trial, 3), batch);
    assert_same_bits(search_self(index, trial, 3), self);
  }
}

// ODX_SEARCH_TRIALS asks for a longer run.
uint64_t trial_count() {
  const char* asked = std::getenv("ODX_SEARCH_TRIALS");
  return asked == nullptr ? 80 : std::stoull(asked);
}

void every_back_end_matches_a_plain_loop(void** /*state*/) {
  for (uint64_t seed = 0; seed < trial_count(); ++seed) {
    Trial trial = Mess(seed).trial();
    choose_radius(trial);
    check_trial(trial, 11);
  }
}

// Small tables of few complete columns, on which enough single rows come for nanoflann to take
// over.
void nanoflann_matches_a_plain_loop(void** /*state*/) {
  size_t tried = 0;
  for (uint64_t seed = 0; tried < trial_count() / 2; ++seed) {
    Trial trial = Mess(seed).trial();
    const bool has_codes = any_of(trial.space.axes, [](const Axis& a) { return a.categorical; });
    if (trial.stored.columns() > 4 || trial.stored.rows() > 200 || has_codes ||
        !trial.stored.is_complete() || trial.reach.kind == Reach::Kind::radius)
      continue;
    trial.reach.k = std::array<size_t, 5>{1, 2, 5, 10, 24}[tried++ % 5];
    check_trial(trial, SIZE_MAX);
  }
}

Trial noise_trial(size_t rows, size_t axes, size_t k) {
  Mess mess(rows);
  Trial trial{{Metric::euclidean, std::vector<Axis>(axes)},
              Matrix(rows, axes),
              {},
              {},
              std::vector<Exclusion>(30),
              {Reach::Kind::rows, k}};
  for (size_t i = 0; i < rows * axes; ++i)
    trial.stored.data()[i] = static_cast<double>(mess.below(1000000));
  trial.queries = trial.stored.take(all_positions(30));
  return trial;
}

void wide_tables_match_a_plain_loop(void** /*state*/) {
  check_trial(noise_trial(150, 1501, 5), 13);
}

// More ties than a shortlist holds, in a table large enough for its tree to be built in parts.
void a_wild_row_is_tied_with_every_other(void** /*state*/) {
  Trial trial = noise_trial(9000, 4, 3);
  trial.stored[0][2] = 1e100;
  trial.queries[5][1] = -1e100;
  check_trial(trial, 500);
  assert_int_equal(search_self(trial.index("avx512"), trial, 1)[0].size(), 8999);
}

// Returns the deviations, then the contributions.
std::vector<double> check_attribution(const Index& index, const Neighbourhood& found) {
  const Space& space = index.space();
  const size_t axes = space.axes.size();
  std::vector<double> shares(found.size);
  std::vector<double> weights(found.size);
  std::iota(shares.begin(), shares.end(), 1.0);
  std::iota(weights.rbegin(), weights.rend(), 0.5);
  std::vector<double> results(2 * axes, -1);
  index.attribute(found, shares.data(), weights.data(), results.data(), &results[axes]);
  for (size_t j = 0; j < axes; ++j) {
    if (is_missing(found.query[j])) {
      assert_true(is_missing(results[j]) && results[axes + j] == 0);
      continue;
    }
    double deviation = 0;
    double contribution = 0;
    for (size_t i = 0; i < found.size; ++i) {
      const double difference =
          space.axes[j].difference(found.query[j], index.points()[found[i].row][j]);
      const double part = difference * space.stretch(found.query);
      deviation += shares[i] * difference;
      if (found[i].distance == 0) continue;
      contribution +=
          weights[i] *
          (space.metric == Metric::euclidean ? part * (part / found[i].distance) : part);
    }
    assert_close(results[j], deviation);
    // Squares of such small differences underflow.
    if (contribution > 1e-100) assert_close(results[axes + j], contribution, 1e-12);
  }
  return results;
}

void check_members(const Index& index, const Trial& trial, Neighbour neighbour,
                   Exclusion exclusion) {
  Positions rows;
  index.members(neighbour, exclusion, SIZE_MAX, rows);
  assert_int_equal(rows.size(), neighbour.count);
  assert_true(std::is_sorted(rows.begin(), rows.end()));
  for (const uint32_t row : rows) {
    assert_false(exclusion.covers(row, trial.patient(row)));
    assert_int_equal(plain_earliest_equals(trial.stored.take({neighbour.row, row}))[1], 0);
  }
  index.members(neighbour, exclusion, 1, rows);
  assert_int_equal(rows.size(), neighbour.count + 1);
  assert_int_equal(rows.back(), rows.front());
}

void parts_distances_and_members_match_their_definitions(void** /*state*/) {
  for (uint64_t seed = 0; seed < trial_count(); ++seed) {
    Trial trial = Mess(seed).trial();
    choose_radius(trial);
    trial.queries = trial.queries.take(all_positions(4));
    trial.exclusions.resize(4);
    std::vector<std::vector<double>> first(4);
    for (const char* instruction_set : instruction_sets) {
      const Index index = trial.index(instruction_set);
      const Answers answers = search_batch(index, trial, 1);
      for (size_t query = 0; query < answers.size(); ++query) {
        const Answer& answer = answers[query];
        const auto results =
            check_attribution(index, {trial.queries[query], answer.data(), answer.size()});
        if (first[query].empty()) first[query] = results;
        assert_memory_equal(results.data(), first[query].data(), results.size() * sizeof(double));
        for (const Neighbour& each : answer) {
          check_members(index, trial, each, trial.exclusions[query]);
        }
      }
    }
  }
}

void a_cancelled_search_leaves_the_index_usable(void** /*state*/) {
  const Trial trial = noise_trial(9000, 2, 3);
  const Answers right = search_self(trial.index("avx512"), trial, 1);
  for (const int steps : {0, 1, 5}) {
    const Index index = trial.index("avx512");
    Context context;
    context.threads = 1;
    context.on_progress = [left = steps](const char*, double) mutable { return left-- == 0; };
    try {
      index.search_self(trial.reach, context, [](size_t, const Neighbourhood&, size_t) {});
      fail_msg("step %d did not cancel", steps);
    } catch (const Error& error) {
      assert_true(error.fault() == Fault::cancelled);
    }
    assert_same_bits(search_self(index, trial, 2), right);
  }
}

void the_environment_caps_the_instruction_set(void** /*state*/) {
  setenv("ODX_ISA", "baseline", 1);
  assert_string_equal(search::choose_kernels().name, "baseline");
  setenv("ODX_ISA", "avx2", 1);
  assert_string_not_equal(search::choose_kernels().name, "avx512");
  setenv("ODX_ISA", "AVX", 1);
  try {
    search::choose_kernels();
    fail_msg("%s", "an unknown name was accepted");
  } catch (const Error& error) {
    assert_non_null(std::strstr(error.what(), "avx512, avx2 or baseline"));
  }
}

}  // namespace

int main() {
  const CMUnitTest tests[] = {
      cmocka_unit_test(every_back_end_matches_a_plain_loop),
      cmocka_unit_test(nanoflann_matches_a_plain_loop),
      cmocka_unit_test(wide_tables_match_a_plain_loop),
      cmocka_unit_test(a_wild_row_is_tied_with_every_other),
      cmocka_unit_test(parts_distances_and_members_match_their_definitions),
      cmocka_unit_test(a_cancelled_search_leaves_the_index_usable),
      cmocka_unit_test(the_environment_caps_the_instruction_set),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
