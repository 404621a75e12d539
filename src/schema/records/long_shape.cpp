#include "schema/records/long_shape.hpp"

#include "base/error.hpp"
#include "schema/records/separation.hpp"
#include "table/text.hpp"

namespace odx {
namespace {

// A table with more measurements than this, and no column named for results, is wide.
constexpr size_t most_unnamed_results = 6;

bool looks_like_unit(std::string_view label) {
  return label.find('%') != std::string_view::npos ||
         (label.find('/') != std::string_view::npos && any_of(label, is_letter)) ||
         is_one_of(label, {"kg", "g", "mg", "lb", "cm", "mm", "m", "in", "mmhg", "kpa", "bpm", "fl",
                           "pg", "ml", "l", "s", "sec"});
}

bool looks_like_code(std::string_view label) {
  return 2 * count_if(label, is_digit) > label.size();
}

size_t shared_start(const std::string& a, const std::string& b) {
  return std::mismatch(a.begin(), a.end(), b.begin(), b.end()).first - a.begin();
}

bool is_measurement(Survey& survey, size_t i) {
  return survey.source(i).role == Role::numeric || survey.reason(i) == Reason::mixture;
}

bool are_same_results(Survey& survey, const Partition& tests, size_t first, size_t second) {
  return partial_correlation(tests, log_sizes(survey.numbers(first)),
                             log_sizes(survey.numbers(second))) > 0.8;
}

bool is_about_tests(const RecordName& name) {
  return name.is_bookkeeping || name.is_unit || name.is_specimen || name.test != TestName::none ||
         (name.time > TimeName::clerical && name.time != TimeName::age);
}

// Whether a column has one value for each test, or a few, as a reference range by sex has.
bool follows_tests(Survey& survey, const Partition& tests, size_t i) {
  const Partition& values = survey.partition(i);
  return tests.determines(values) ||
         (values.groups > tests.groups / 2 && is_measurement(survey, i) &&
          tests.splits_by(values) <= 3 * tests.groups &&
          Separation(tests, log_sizes(survey.numbers(i))).share > 0.9);
}

bool varies_within_visits(Survey& survey, const Occasions& occasions, size_t i) {
  const Partition& visits = *occasions.visits;
  const size_t splits = visits.by(survey.partition(i)).groups - visits.groups;
  return 20 * splits > std::min(visits.groups, visits.repeats());
}

// One way to read the table.
struct Reading {
  uint32_t test;
  uint32_t result;
  double separation;
  bool is_open;  // it may as well be a wide table
};

class ShapeFinder {
 public:
  ShapeFinder(Survey& survey, const Occasions& occasions)
      : survey_(survey),
        occasions_(occasions),
        given_tests_(survey.given(Role::test)),
        given_result_(survey.given(Role::result)) {}

  std::optional<LongShape> find() {
    const bool is_asked =
        !given_tests_.empty() || !given_result_.empty() || !survey_.given(Role::unit).empty();
    const Positions results = given_result_.empty() ? result_columns() : given_result_;
    std::vector<Reading> readings;
    for (const uint32_t result : results) add_readings(result, readings);
    if (readings.empty() && !is_asked) return std::nullopt;
    if (readings.empty()) {
      fail(Fault::option, R"(a table with one line for each result needs both "names_from", the )",
           R"(column of tests, and "values_from", the column of results)");
    }
    const Reading best = choose(readings);
    LongShape shape{given_tests_.empty() ? readable_names(best.test) : given_tests_, best.result,
                    std::nullopt};
    const Positions unit = survey_.given(Role::unit);
    shape.unit = unit.empty() ? unit_column(best.test, best.result) : unit.front();
    return shape;
  }

 private:
  bool is_free(size_t i) const { return survey_.is_open(i) && !contains(occasions_.columns, i); }
  size_t number_count(size_t i) { return count_if(survey_.numbers(i), std::not_fn(is_missing)); }

  Positions result_columns() {
    const auto rank = [&](size_t i) { return survey_.name(i).result; };
    Positions named = positions_where(survey_.width(), [&](size_t i) {
      const bool is_numeric = survey_.request(i).type == Role::numeric && !survey_.request(i).role;
      return rank(i) != ResultName::none && (is_free(i) || is_numeric) &&
             survey_.reason(i) != Reason::date && survey_.partition(i).groups > 2 &&
             5 * number_count(i) >= survey_.partition(i).rows;
    });
    ResultName best = ResultName::none;
    for (const uint32_t i : named) best = std::max(best, rank(i));
    if (!named.empty()) return filtered(named, [&](size_t i) { return rank(i) == best; });
    const Positions numeric = positions_where(survey_.width(), [&](size_t i) {
      return is_free(i) && is_measurement(survey_, i) && !is_about_tests(survey_.name(i)) &&
             survey_.name(i).time != TimeName::age;
    });
    return numeric.size() <= most_unnamed_results ? numeric : Positions();
  }

  Positions test_columns(size_t result) {
    const bool is_named = survey_.name(result).result != ResultName::none;
    return positions_where(survey_.width(), [&](size_t i) {
      const RecordName& name = survey_.name(i);
      const bool is_labelled = survey_.request(i).type == Role::categorical;
      if (i == result || survey_.request(i).role || (!is_free(i) && !is_labelled)) return false;
      if (name.test == TestName::none) {
        const bool has_labels =
            survey_.source(i).role == Role::categorical ||
            (is_named && survey_.reason(i) == Reason::identifier && survey_.column(i).has_labels());
        if (!has_labels || is_about_tests(name) || name.result != ResultName::none) return false;
      }
      const Partition& tests = survey_.partition(i);
      return tests.groups > 1 && tests.rows >= 3 * tests.groups &&
             10 * tests.rows >= 9 * number_count(result) &&
             (survey_.source(i).role != Role::numeric || name.test == TestName::plain);
    });
  }

  void add_readings(uint32_t result, std::vector<Reading>& readings) {
    const Positions tests = given_tests_.empty() ? test_columns(result) : given_tests_;
    if (tests.empty()) return;
    const std::vector<double> sizes = log_sizes(survey_.numbers(result));
    for (const uint32_t test : tests) {
      const Separation separation(survey_.partition(test), sizes);
      Reading reading{test, result, separation.share, false};
      const bool is_named =
          !given_result_.empty() || survey_.name(result).result != ResultName::none;
      if ((!given_tests_.empty() && is_named) || is_long(reading, separation.ratio, is_named)) {
        readings.push_back(reading);
      }
    }
  }

  // The less the names say, the more the shape must: results of very different sizes, a unit for
  // each test, several tests at a visit, and no other measurement.
  bool is_long(Reading& reading, double ratio, bool is_named) {
    const TestName name = given_tests_.empty() ? survey_.name(reading.test).test : TestName::plain;
    const Partition& tests = survey_.partition(reading.test);
    const double share = reading.separation;
    if (name == TestName::plain && survey_.name(reading.result).result == ResultName::standard)
      return true;
    if (share < 0.5 && (!is_named || name == TestName::none)) return false;
    if (!is_named && tests.splits_by(survey_.partition(reading.result)) < 3 * tests.groups)
      return false;
    const auto unit = unit_column(reading.test, reading.result);
    const bool has_units = unit && survey_.partition(*unit).groups > 1 &&
                           2 * tests.splits_by(survey_.partition(*unit)) <= tests.groups;
    if (has_units && (is_named || name == TestName::plain)) return true;
    const size_t others = other_measurements(reading);
    if (name == TestName::plain && is_named) {
      reading.is_open = others > 3;
      return others == 0 || share >= 0.5;
    }
    if (name == TestName::plain) return others == 0 || (others <= 2 && share >= 0.8);
    if (others > 0) return is_named && others <= 2 && share >= 0.9 && ratio >= 10;
    if (has_units) return true;
    const bool is_panel =
        occasions_.visits && 2 * occasions_.visits->splits_by(tests) > occasions_.visits->repeats();
    if (is_named && name == TestName::vague) return share >= 0.5 || is_panel;
    if (is_named) return share >= 0.8 && ratio >= 3;
    return is_panel && occasions_.has_time ? share >= 0.7 && ratio >= 2
                                           : share >= 0.9 && ratio >= 10 && tests.groups >= 5;
  }

  // Those that a wide table would have: they are not about the visit, the test or the result.
  size_t other_measurements(const Reading& reading) {
    constexpr size_t many = 4;
    const Partition& tests = survey_.partition(reading.test);
    size_t count = 0;
    for (size_t i = 0; i < survey_.width() && count < many; ++i) {
      const RecordName& name = survey_.name(i);
      if (i == reading.result || i == reading.test || !is_measurement(survey_, i) ||
          contains(occasions_.columns, i) || is_about_tests(name) || name.time == TimeName::age ||
          name.result != ResultName::none || survey_.partition(i).groups <= 2) {
        continue;
      }
      const bool is_of_visit = occasions_.visits &&
                               occasions_.visits->repeats() > occasions_.visits->groups / 2 &&
                               !varies_within_visits(survey_, occasions_, i);
      count += is_of_visit || follows_tests(survey_, tests, i) ? 0 : 1;
    }
    return count;
  }

  Reading choose(const std::vector<Reading>& readings) {
    const auto merit = [&](const Reading& reading) {
      return std::tuple(survey_.name(reading.test).test, std::round(50 * reading.separation),
                        survey_.partition(reading.test).groups, number_count(reading.result));
    };
    const Reading best = *std::max_element(readings.begin(), readings.end(),
                                           [&](auto& a, auto& b) { return merit(a) < merit(b); });
    const Partition& best_tests = survey_.partition(best.test);
    Positions tests{best.test};
    Positions results{best.result};
    for (const Reading& other : readings) {
      if (other.test == best.test && other.result != best.result &&
          !are_same_results(survey_, best_tests, best.result, other.result)) {
        results.push_back(other.result);
      }
      // Two columns that are both plainly named for tests are used together.
      const TestName name = survey_.name(other.test).test;
      if (other.result == best.result && given_tests_.empty() && name != TestName::plain &&
          name == survey_.name(best.test).test && other.separation > best.separation - 0.1 &&
          !best_tests.determines(survey_.partition(other.test))) {
        tests.push_back(other.test);
      }
    }
    if (tests.size() > 1 || results.size() > 1 || best.is_open) {
      const auto list = [&](const Positions& columns) {
        return concat(columns.size() > 1 ? "one of " : "", quoted_list(survey_.names(columns)));
      };
      fail(Fault::data, "the table may have one line for each result, with the test in ",
           list(tests), " and its value in ", list(results),
           "; say which with names_from and values_from, or set names_from to false");
    }
    return best;
  }

  // People read a test's name in place of its code, or beside it where two codes share a name.
  Positions readable_names(uint32_t test) {
    if (survey_.share_of_labels(test, looks_like_code) < 0.5) return {test};
    const Partition& codes = survey_.partition(test);
    for (uint32_t i = 0; i < survey_.width(); ++i) {
      if (survey_.name(i).test == TestName::none || !is_free(i)) continue;
      const Partition& labels = survey_.partition(i);
      if (2 * labels.groups <= codes.groups || codes.splits_by(labels) > 0 ||
          labels.rows < codes.rows || survey_.share_of_labels(i, looks_like_code) >= 0.5) {
        continue;
      }
      return labels.groups == codes.groups ? Positions{i} : Positions{i, test};
    }
    return {test};
  }

  // "Unit" is also a word for a ward. Of several, the one that is named most like the results.
  std::optional<uint32_t> unit_column(size_t test, size_t result) {
    const Partition& tests = survey_.partition(test);
    const Positions units = positions_where(survey_.width(), [&](size_t i) {
      const bool is_named = survey_.name(i).is_unit;
      if (i == test || i == result || !is_free(i) || contains(given_tests_, i)) return false;
      if (!is_named &&
          (survey_.source(i).role != Role::categorical || survey_.name(i).test != TestName::none)) {
        return false;
      }
      const Partition& labels = survey_.partition(i);
      if (labels.groups < 2) return false;
      const double share = survey_.share_of_labels(i, looks_like_unit);
      const bool follows = 2 * tests.splits_by(labels) <= tests.groups;
      return is_named ? follows || share >= 0.3 : follows && share >= 0.6;
    });
    if (units.empty()) return std::nullopt;
    const auto merit = [&](size_t i) {
      return std::tuple(survey_.name(i).is_unit,
                        shared_start(survey_.source(i).name, survey_.source(result).name),
                        survey_.share_of_labels(i, looks_like_code) < 0.5);
    };
    return *std::max_element(units.begin(), units.end(),
                             [&](size_t a, size_t b) { return merit(a) < merit(b); });
  }

  Survey& survey_;
  const Occasions& occasions_;
  Positions given_tests_;
  Positions given_result_;
};

bool is_spare(Survey& survey, const LongShape& shape, const Occasions& occasions, size_t i) {
  return survey.is_open(i) && i != shape.result && i != shape.unit && !contains(shape.tests, i) &&
         !contains(occasions.columns, i);
}

}  // namespace

Partition tests_of(Survey& survey, const Positions& columns) {
  Partition tests = survey.partition(columns.front());
  for (size_t i = 1; i < columns.size(); ++i) tests = tests.by(survey.partition(columns[i]));
  return tests;
}

std::optional<LongShape> find_long_shape(Survey& survey, const Occasions& occasions) {
  return ShapeFinder(survey, occasions).find();
}

Positions test_qualifiers(Survey& survey, const LongShape& shape, const Occasions& occasions) {
  constexpr size_t most_kinds = 30;
  const std::vector<double> sizes = log_sizes(survey.numbers(shape.result));
  Partition tests = tests_of(survey, shape.tests);
  std::optional<Partition> results;
  if (occasions.has_time) results = occasions.visits->by(tests);
  Positions qualifiers;
  for (uint32_t i = 0; i < survey.width(); ++i) {
    const RecordName& name = survey.name(i);
    if (!is_spare(survey, shape, occasions, i) || survey.source(i).role != Role::categorical)
      continue;
    const Partition& kinds = survey.partition(i);
    if (tests.splits_by(kinds) == 0) continue;
    bool qualifies = name.is_specimen && kinds.groups <= most_kinds;
    if (name.test == TestName::plain) {
      const double left = 1 - Separation(tests, sizes).share;
      qualifies = 1 - Separation(tests.by(kinds), sizes).share < 0.9 * left;
    } else if (results && kinds.groups <= most_kinds && 5 * results->repeats() > results->rows) {
      // The test is repeated at most visits, by design, and this tells how.
      qualifies = qualifies || 10 * results->by(kinds).repeats() < results->repeats();
    }
    if (!qualifies) continue;
    qualifiers.push_back(i);
    tests = tests.by(kinds);
    if (results) results = results->by(kinds);
  }
  return qualifiers;
}

Positions bookkeeping_columns(Survey& survey, const LongShape& shape, const Occasions& occasions) {
  const Partition tests = tests_of(survey, shape.tests);
  return positions_where(survey.width(), [&](size_t i) {
    const RecordName& name = survey.name(i);
    const bool is_kept = survey.reason(i) == Reason::none;
    if (!is_spare(survey, shape, occasions, i) || survey.request(i).missing ||
        (!is_kept && survey.reason(i) != Reason::mixture)) {
      return false;
    }
    return !is_kept || is_about_tests(name) || name.result != ResultName::none ||
           (occasions.visits && varies_within_visits(survey, occasions, i)) ||
           follows_tests(survey, tests, i) ||
           (is_measurement(survey, i) && are_same_results(survey, tests, shape.result, i));
  });
}

}  // namespace odx
