// Patients' records as the history model reads them: one line for each result, whether the user's
// table is long or wide.
#pragma once

#include <cstdint>
#include <functional>
#include <tuple>
#include <vector>

#include "base/matrix.hpp"

namespace odx {

// Which of a patient's other visits a result is held against.
enum class History : uint8_t { all, past, none };

struct Line {
  double time = missing_real;
  double value = missing_real;  // missing if the result is a word
  // Tells apart the visits of one time: a hash of their values, or 0 if a time has only one.
  uint64_t visit = 0;
  const double* covariates = nullptr;
  uint32_t test = 0;
  int32_t word = -1;
  uint32_t row = 0;    // the caller's own number for it
  uint32_t order = 0;  // among lines with no time; sort_into_series sets it

  // Lines with no time come last.
  double moment() const { return is_missing(time) ? HUGE_VAL : time; }
  // Equal for the lines of one visit, and in the order of the visits.
  std::tuple<double, uint32_t, uint64_t> visit_key() const {
    return {moment(), visit == 0 ? 0 : order, visit};
  }
};

// A column that says something of a whole visit, such as sex or age.
struct Covariate {
  uint32_t position;  // in Line::covariates
  bool categorical;
};

// The patients that a model learns from.
struct PatientRecords {
  size_t tests = 0;
  std::vector<Covariate> covariates;
  // For each patient, a hash that follows from the id, or with no id from the values.
  std::vector<uint64_t> patients;
  // Whether a cell model has seen the same values, and told errors from kinds of patient.
  bool is_screened = false;
  // Puts one patient's lines, in any order, into the empty `lines`.
  std::function<void(size_t patient, std::vector<Line>& lines)> read;
};

// By test and then by time. The order in which the lines came, and their units, change nothing.
void sort_into_series(std::vector<Line>& lines);

// Whether two lines of a series were taken at once, so that neither is history for the other.
inline bool are_simultaneous(const Line& a, const Line& b) {
  if (!is_missing(a.time)) return a.time == b.time;
  return is_missing(b.time) && a.visit == b.visit && a.word == b.word &&
         (a.word >= 0 || a.value == b.value);
}

}  // namespace odx
