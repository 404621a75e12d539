#include "batch/unmatched.hpp"

#include <map>
#include <set>
#include <unordered_set>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "table/text.hpp"

namespace odx {
namespace {

// A change in how a column is written shows in any part of it.
size_t sampling_step(size_t count) { return count / 256 + 1; }

uint64_t hash_without_case_or_zeros(std::string_view id) {
  uint64_t hash = 0;
  bool is_in_number = false;
  for (const char c : id) {
    if (c == '0' && !is_in_number) continue;
    is_in_number = is_digit(c);
    hash = mix(hash, static_cast<unsigned char>(lower(c)));
  }
  return hash;
}

bool differ_beyond_case_and_zeros(const Strings& ids) {
  std::unordered_set<uint64_t> seen;
  for (size_t i = 0; i < ids.size(); ++i) {
    if (!seen.insert(hash_without_case_or_zeros(ids[i])).second) return false;
  }
  return true;
}

uint64_t hash_of_values(const Rows& rows, size_t row, const Positions& features) {
  if (rows.tests.empty()) return hash_features((*rows.values)[row], features);
  return mix(mix(rows.tests[row], rows.words[row]), cell_bits(rows.results[row]));
}

// The pairs of a new row and a stored one of its patient that lie one span of time apart.
struct Pairs {
  double all = 0;
  double equal = 0;
  std::unordered_set<uint64_t> equal_values;

  // Values that change slowly repeat too, but not so many different ones, nor nearly every time.
  bool are_copies() const { return equal_values.size() >= 20 && equal >= 0.98 * all; }
};

}  // namespace

std::optional<BatchProblem> unmatched_ids(const Model& model, const Patients& batch) {
  const Strings& given = batch.keys();
  const Strings& known = model.patients.keys();
  std::unordered_set<uint64_t> strangers;
  for (size_t i = 0; i < given.size(); i += sampling_step(given.size())) {
    if (model.patients.find(std::string(given[i])) < 0)
      strangers.insert(hash_without_case_or_zeros(given[i]));
  }
  for (size_t i = 0; i < known.size() && !strangers.empty(); ++i) {
    if (strangers.count(hash_without_case_or_zeros(known[i])) == 0) continue;
    if (!differ_beyond_case_and_zeros(known)) break;
    return BatchProblem{*model.schema.id, "unmatched",
                        "some of its ids differ from the model's only in case or in leading zeros, "
                        "and count as new patients; give the ids as they were in the fit"};
  }
  return std::nullopt;
}

std::optional<BatchProblem> unmatched_times(const Model& model, const Rows& batch) {
  const Schema& schema = model.schema;
  if (!batch.id || !schema.time_is_date) return std::nullopt;
  // Time zones lie whole quarters of an hour apart, and can move a date by a day.
  constexpr int quarter = 15 * 60;
  constexpr int widest = 24 * 3600;
  const Positions features = used_features(schema);
  std::map<int, Pairs> by_seconds;
  for (size_t row = 0; row < batch.size(); row += sampling_step(batch.size())) {
    const std::optional<std::string> key = id_key(*batch.id, row);
    const int32_t patient = key ? model.patients.find(*key) : -1;
    if (patient < 0) continue;
    const uint64_t values = hash_of_values(batch, row, features);
    Positions alike;
    std::set<uint64_t> equal_times;
    for (const uint32_t stored : model.patient_rows().of(patient)) {
      if (schema.is_long() && batch.tests[row] != model.rows.tests[stored]) continue;
      alike.push_back(stored);
      if (values == hash_of_values(model.rows, stored, features))
        equal_times.insert(cell_bits(model.rows.times[stored]));
    }
    // Values that stay as they are would repeat at any offset.
    if (equal_times.size() > 1) continue;
    for (const uint32_t stored : alike) {
      const double seconds = std::round(86400 * (batch.times[row] - model.rows.times[stored]));
      if (!(std::abs(seconds) <= widest) || seconds == 0 || std::fmod(seconds, quarter) != 0)
        continue;
      Pairs& pairs = by_seconds[static_cast<int>(seconds)];
      ++pairs.all;
      if (values != hash_of_values(model.rows, stored, features)) continue;
      ++pairs.equal;
      pairs.equal_values.insert(values);
    }
  }
  for (const auto& [seconds, pairs] : by_seconds) {
    if (!pairs.are_copies()) continue;
    return BatchProblem{
        *schema.time, "unmatched",
        concat("rows repeat the model's ", rounded_text(std::abs(seconds) / 3600.0, 4), " h ",
               seconds < 0 ? "earlier" : "later",
               ", as after a change of time zone, so that each vouches for its "
               "copy; give the time as it was in the fit")};
  }
  return std::nullopt;
}

}  // namespace odx
