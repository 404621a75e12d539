#include "schema/records/patients.hpp"

#include "schema/infer/shape.hpp"
#include "schema/read/headings.hpp"
#include "table/text.hpp"

namespace odx {
namespace {

bool has_digit(std::string_view label) { return any_of(label, is_digit); }
bool is_full_name(std::string_view label) {
  return !has_digit(label) && label.find_first_of(" ,") != std::string_view::npos;
}

// Under "patient", words are people's names, or kinds such as "inpatient".
bool holds_identifiers(Survey& survey, size_t i) {
  const Reason reason = survey.reason(i);
  const NameHints hints = name_hints(bare_heading(survey.source(i).heading));
  if (reason != Reason::identifier) {
    const bool is_named = survey.name(i).patient != PatientName::none && !hints.homonym;
    if (!is_named || (reason != Reason::none && reason != Reason::counter)) return false;
    if (survey.source(i).role == Role::numeric) {
      const Numbers numbers(filtered(survey.numbers(i), std::not_fn(is_missing)));
      if (!numbers.is_whole || survey.partition(i).groups < 3) return false;
      return !Shape(numbers.values).is_measured();
    }
  }
  if (!survey.column(i).has_labels() || survey.partition(i).repeats() == 0) return true;
  return hints.identifier ? survey.share_of_labels(i, is_full_name) < 0.5
                          : survey.share_of_labels(i, has_digit) > 0.5;
}

Positions open_columns(Survey& survey) {
  return positions_where(survey.width(), [&](size_t i) {
    const RecordName& name = survey.name(i);
    return survey.is_open(i) && !survey.request(i).missing && !name.is_shared &&
           name.test == TestName::none && name.time != TimeName::visit && !name.is_unit;
  });
}

// Those of `columns` that hold all the others, as a patient holds admissions.
Positions holders(Survey& survey, const Positions& columns) {
  return filtered(columns, [&](uint32_t i) {
    return all_of(columns, [&](uint32_t other) {
      return other == i || survey.partition(other).determines(survey.partition(i));
    });
  });
}

TimeName time_rank(Survey& survey, size_t i) {
  const CellRules& rules = survey.source(i).rules;
  const TimeName named = survey.name(i).time;
  const bool is_date = survey.reason(i) == Reason::date;
  if (!survey.is_open(i) || rules.is_time) return TimeName::none;
  if (is_date) {
    return named == TimeName::collected || named == TimeName::clerical ? named : TimeName::date;
  }
  // Visit numbers may have passed for identifiers.
  const bool is_number = survey.source(i).role == Role::numeric ||
                         survey.reason(i) == Reason::identifier ||
                         survey.reason(i) == Reason::counter;
  return is_number && named != TimeName::clerical ? named : TimeName::none;
}

bool has_times(Survey& survey, size_t i) {
  const std::vector<double>& times = survey.numbers(i);
  return survey.is_readable(i) && 2 * count_if(times, is_missing) <= times.size();
}

// Whether two times put each series in the same order, but for ties and slips.
bool agree(const Partition& series, const std::vector<double>& first,
           const std::vector<double>& second) {
  Positions rows = positions_where(first.size(), [&](size_t row) {
    return series.codes[row] >= 0 && !is_missing(first[row]) && !is_missing(second[row]);
  });
  const auto place = [&](size_t row) {
    return std::tie(series.codes[row], first[row], second[row]);
  };
  std::sort(rows.begin(), rows.end(), [&](size_t a, size_t b) { return place(a) < place(b); });
  size_t steps = 0;
  size_t back = 0;
  for (size_t i = 1; i < rows.size(); ++i) {
    if (series.codes[rows[i]] != series.codes[rows[i - 1]]) continue;
    ++steps;
    back += second[rows[i]] < second[rows[i - 1]] ? 1 : 0;
  }
  return 20 * back <= steps;
}

}  // namespace

Positions patient_columns(Survey& survey) {
  const auto rank = [&](size_t i) { return std::max(survey.name(i).patient, PatientName::other); };
  const Positions open = open_columns(survey);
  const auto repeats = [&](size_t i) {
    const Partition& ids = survey.partition(i);
    return ids.groups > 1 && ids.repeats() > 0 && 2 * ids.rows > ids.codes.size();
  };

  // Where a column is named for the patient and does not repeat, each row is a patient.
  for (const PatientName wanted : {PatientName::unique_subject, PatientName::patient}) {
    const Positions named =
        filtered(open, [&](size_t i) { return rank(i) == wanted && holds_identifiers(survey, i); });
    if (named.empty()) continue;
    const Positions repeating = filtered(named, repeats);
    const Positions holding = holders(survey, repeating);
    return holding.empty() ? repeating : Positions{holding.front()};
  }

  // A few values under another name are more likely studies or sites than patients.
  constexpr size_t fewest_unnamed = 20;
  const Positions others = filtered(open, [&](size_t i) {
    if (rank(i) > PatientName::bare || !holds_identifiers(survey, i) || !repeats(i)) return false;
    if (rank(i) == PatientName::bare) return true;
    const Partition& ids = survey.partition(i);
    return ids.groups >= fewest_unnamed && 10 * ids.repeats() >= ids.rows;
  });
  if (const Positions holding = holders(survey, others); !holding.empty()) return {holding.front()};
  const Positions bare = filtered(others, [&](size_t i) { return rank(i) == PatientName::bare; });
  return bare.empty() ? others : bare;
}

std::optional<uint32_t> column_of_single_patients(Survey& survey) {
  const Positions open = open_columns(survey);
  for (const PatientName wanted :
       {PatientName::unique_subject, PatientName::patient, PatientName::bare}) {
    for (const uint32_t i : open) {
      if (survey.name(i).patient != wanted || !holds_identifiers(survey, i)) continue;
      const Partition& ids = survey.partition(i);
      const bool holds_names =
          survey.column(i).has_labels() && survey.share_of_labels(i, has_digit) <= 0.5;
      if (ids.repeats() == 0 && 2 * ids.rows > ids.codes.size() && !holds_names) return i;
    }
  }
  return std::nullopt;
}

Positions repeated_names(Survey& survey) {
  return positions_where(survey.width(), [&](size_t i) {
    if (!survey.is_open(i) || !survey.column(i).has_labels()) return false;
    const bool is_of_patients = survey.name(i).patient >= PatientName::patient ||
                                are_alike(survey.source(i).heading, "patient name");
    return is_of_patients && survey.partition(i).groups > 2 &&
           2 * survey.partition(i).repeats() >= survey.partition(i).rows &&
           survey.share_of_labels(i, is_full_name) > 0.5;
  });
}

Positions time_columns(Survey& survey, const TimeSearch& search) {
  std::vector<TimeName> ranks(survey.width());
  std::vector<double> told(survey.width());
  for (size_t i = 0; i < survey.width(); ++i) {
    ranks[i] = time_rank(survey, i);
    const bool is_date = survey.reason(i) == Reason::date;
    const bool is_feature = survey.reason(i) == Reason::none && !survey.request(i).is_left_out;
    if (ranks[i] == TimeName::none ||
        (is_feature && search.spares_features && ranks[i] != TimeName::age))
      continue;
    if (!has_times(survey, i)) continue;
    const auto splits = static_cast<double>(search.series.splits_by(survey.partition(i)));
    const double least = search.least_share * static_cast<double>(search.series.repeats());
    if (splits >= (is_date ? least / 2 : least)) told[i] = splits;
  }
  // A date of admission tells fewer rows apart than the hours since.
  const double most = *std::max_element(told.begin(), told.end());
  Positions best = positions_where(told.size(), [&](size_t i) { return told[i] > 0.7 * most; });
  std::stable_sort(best.begin(), best.end(), [&](size_t a, size_t b) {
    return std::tie(ranks[a], told[a]) > std::tie(ranks[b], told[b]);
  });
  if (best.empty()) return best;
  const uint32_t first = best.front();
  return filtered(best, [&](uint32_t i) {
    if (i == first || ranks[i] != ranks[first]) return i == first;
    return (search.spares_dates && survey.reason(i) == Reason::date) ||
           !agree(search.series, survey.numbers(first), survey.numbers(i));
  });
}

Positions dates_of_only_visits(Survey& survey, const Partition& patients) {
  for (const TimeName wanted : {TimeName::collected, TimeName::date}) {
    Positions dates = positions_where(survey.width(), [&](size_t i) {
      return time_rank(survey, i) == wanted && has_times(survey, i) &&
             patients.splits_by(survey.partition(i)) == 0;
    });
    if (!dates.empty()) return dates;
  }
  return {};
}

}  // namespace odx
