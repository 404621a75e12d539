#include "schema/records/records.hpp"

#include "base/error.hpp"
#include "schema/records/long_shape.hpp"
#include "schema/records/patients.hpp"

namespace odx {
namespace {

class RecordFinder {
 public:
  RecordFinder(const Findings& findings, const SchemaOptions& options)
      : survey_(findings), given_(options), found_{options, {}, {}} {}

  Records find() && {
    find_patient();
    if (id_) survey_.sample_patients(*id_);
    const bool may_be_long = given_.infers_shape || !given_.names_from.empty() ||
                             given_.values_from || given_.units_from;
    std::optional<LongShape> shape;
    if (may_be_long) {
      // Until the tests are known, any time that varies within patients will do.
      const Positions times =
          id_ ? time_candidates({survey_.partition(*id_), 0, false}) : Positions();
      if (given_.infers_shape && !given_.by.empty() && !given_.values_from && !given_.units_from) {
        refuse_pooled_tests(occasions(times));
      } else {
        shape = find_long_shape(survey_, occasions(times));
      }
    }
    if (shape) {
      settle_long(*shape);
    } else if (id_) {
      settle_time(time_candidates({survey_.partition(*id_), 0.7, given_.outcome.has_value(), true}),
                  false);
      if (given_.outcome && survey_.partition(*id_).repeats() == 0) settle_date_of_only_visits();
    }
    if (!shape) keep_age();
    return std::move(found_);
  }

 private:
  std::string list(const Positions& columns) const { return quoted_list(survey_.names(columns)); }

  void find_patient() {
    if (const Positions given = survey_.given(Role::id); !given.empty()) id_ = given.front();
    if (id_ || !given_.infers_id) return;
    Positions ids = patient_columns(survey_);
    // A case base will meet its patients again, in new rows and in retained cases.
    if (ids.empty() && given_.outcome) {
      if (const auto single = column_of_single_patients(survey_)) ids = {*single};
    }
    const Positions names = repeated_names(survey_);
    for (const uint32_t i : names) found_.set_aside.emplace_back(i, Reason::people);
    if (ids.size() == 1) {
      id_ = ids.front();
      found_.options.id = survey_.source(*id_).name;
      found_.notes.push_back(concat("Rows with the same ", list(ids), " are one patient's. If ",
                                    "not, give another id, or set id to false."));
    } else if (!ids.empty() && survey_.name(ids.front()).patient >= PatientName::patient) {
      fail(Fault::data, list(ids), " could each be the patient, and they disagree; say which with ",
           "id, or set id to false");
    } else if (!ids.empty() || !names.empty()) {
      found_.notes.push_back(
          concat("Each row counts as a patient of its own, though the values of ",
                 list(ids.empty() ? names : ids), " repeat. If rows share a patient, give id."));
    }
  }

  Positions time_candidates(const TimeSearch& search) {
    Positions given = survey_.given(Role::time);
    if (!given.empty() || !given_.infers_time) return given;
    return time_columns(survey_, search);
  }

  Occasions occasions(const Positions& times) {
    if (!id_) return {};
    const Partition& patients = survey_.partition(*id_);
    if (times.empty()) return {patients, false, {*id_}};
    return {patients.by(survey_.partition(times.front())), true, {*id_, times.front()}};
  }

  // With `by`, a table is taken as wide. That is sound for a long one only if `by` parts its tests.
  void refuse_pooled_tests(const Occasions& known) {
    const std::optional<LongShape> shape = find_long_shape(survey_, known);
    if (!shape) return;
    const Positions by =
        positions_where(survey_.width(), [&](size_t i) { return survey_.request(i).is_grouping; });
    if (tests_of(survey_, by).determines(tests_of(survey_, shape->tests))) return;
    fail(Fault::option, "each line is one result, of the test in ", list(shape->tests),
         R"(, and "by" would pool the tests. Leave out "by": each test is judged apart already. )",
         "If the lines are no results, set names_from to false");
  }

  // A wide table does without a time, but a long one would lose its visits.
  void settle_time(const Positions& times, bool is_long) {
    if (times.empty() || given_.time || (!is_long && !given_.uses_history)) return;
    if (times.size() == 1) {
      found_.options.time = survey_.source(times.front()).name;
      found_.notes.push_back(concat("A patient's rows are ordered by ", list(times),
                                    ". If not, give another time, or set time to false."));
    } else if (is_long) {
      fail(Fault::data, list(times), " could each be the time of a result, and they disagree; ",
           "say which with time");
    } else {
      found_.notes.push_back(concat("A patient's rows are taken in no order, since ", list(times),
                                    " could each be their time. To choose one, give time."));
    }
  }

  void settle_date_of_only_visits() {
    if (!given_.infers_time || !survey_.given(Role::time).empty()) return;
    const Positions dates = dates_of_only_visits(survey_, survey_.partition(*id_));
    if (dates.size() == 1) settle_time(dates, false);
  }

  // Unlike a study day, an age says much of a first visit, and can itself be mistyped.
  void keep_age() {
    SchemaOptions& options = found_.options;
    const Positions given = survey_.given(Role::time);
    for (uint32_t i = 0; i < survey_.width() && options.time && !options.features; ++i) {
      const Source& source = survey_.source(i);
      if (source.name != options.time && !contains(given, i)) continue;
      options.time = source.name;
      options.time_is_feature = survey_.name(i).time == TimeName::age &&
                                survey_.reason(i) == Reason::none &&
                                source.rules.dates == DateOrder::none;
    }
    if (options.time_is_feature) options.types[*options.time] = Role::numeric;
  }

  void settle_long(LongShape& shape) {
    Positions times;
    if (id_) {
      times =
          time_candidates({survey_.partition(*id_).by(tests_of(survey_, shape.tests)), 0.2, false});
    }
    settle_time(times, true);
    if (id_ && times.empty()) settle_date_of_only_visits();
    const Occasions known = occasions(times);
    if (given_.names_from.empty()) {
      for (const uint32_t i : test_qualifiers(survey_, shape, known)) shape.tests.push_back(i);
    }
    for (const uint32_t i : bookkeeping_columns(survey_, shape, known)) {
      found_.set_aside.emplace_back(i, Reason::bookkeeping);
    }
    SchemaOptions& options = found_.options;
    options.names_from = survey_.names(shape.tests);
    options.values_from = survey_.source(shape.result).name;
    if (shape.unit) options.units_from = survey_.source(*shape.unit).name;
    // The roles now say what `types` said.
    for (const std::string& name : options.names_from) options.types.erase(name);
    options.types.erase(*options.values_from);
    if (!given_.names_from.empty() && given_.values_from && (given_.units_from || !shape.unit))
      return;
    found_.notes.push_back(
        concat("Each line is one result. Its test is in ", list(shape.tests), " (names_from), ",
               shape.unit ? concat("its unit in ", list({*shape.unit}), " (units_from), ") : "",
               "and its value in ", list({shape.result}),
               " (values_from). If not, give those options, or set names_from to false."));
  }

  Survey survey_;
  const SchemaOptions& given_;
  Records found_;
  std::optional<uint32_t> id_;
};

}  // namespace

Records infer_records(const Findings& findings, const SchemaOptions& options) {
  return RecordFinder(findings, options).find();
}

}  // namespace odx
