#include "batch/unmatched.hpp"

#include <array>
#include <map>
#include <set>
#include <unordered_set>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "table/numbers.hpp"
#include "table/text.hpp"

namespace odx {
namespace {

uint64_t hash_without_case_or_zeros(std::string_view id) {
  // R writes the id 100000 as 1e+05.
  const double number = id.find("e+") == std::string_view::npos ? missing_real : plain_number(id);
  const std::string in_full = is_missing(number) ? "" : exact_text(number);
  if (!in_full.empty()) id = in_full;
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

// How two dates may be one time. The number is the seconds by which the new one is later, or else
// the time of day, in UTC, at which the days begin.
enum class TimeChange : uint8_t { shifted, cut_within_hour, cut_to_day };
using TimeSlip = std::pair<TimeChange, int>;

std::vector<TimeSlip> slips_between(double day, double stored_day) {
  constexpr double second = 1000;
  constexpr double whole_day = 86400 * second;
  // Time zones lie whole quarters of an hour apart, and can move a date by a day.
  constexpr int quarter = 15 * 60;
  const double now = std::round(whole_day * day);
  const double then = std::round(whole_day * stored_day);
  std::vector<TimeSlip> slips;
  if (!(std::abs(now - then) <= whole_day) || now == then) return slips;
  const auto seconds = static_cast<int>(std::round((now - then) / second));
  if (seconds != 0 && seconds % quarter == 0) slips.emplace_back(TimeChange::shifted, seconds);
  const double earlier = std::min(now, then);
  const auto is_cut_to = [&](double unit) {
    return std::floor(std::max(now, then) / unit) * unit == earlier;
  };
  if (any_of(std::array{second, 60 * second, 3600 * second}, is_cut_to))
    slips.emplace_back(TimeChange::cut_within_hour, 0);
  if (std::fmod(earlier, quarter * second) == 0)
    slips.emplace_back(TimeChange::cut_to_day,
                       static_cast<int>(std::fmod(earlier, whole_day) / second));
  return slips;
}

// The new rows whose patient has a stored row at one slip of time.
struct Slipped {
  double all = 0;
  double equal = 0;
  std::unordered_set<uint64_t> equal_values;

  // Values that change slowly repeat too, but not so many different ones, nor nearly every time.
  bool are_copies() const { return equal_values.size() >= 20 && equal >= 0.98 * all; }
};

std::string describe_slip(const TimeSlip& slip) {
  const auto [change, seconds] = slip;
  if (change != TimeChange::shifted) return "with more or fewer digits of the time";
  return concat(rounded_text(std::abs(seconds) / 3600.0, 4), " h ",
                seconds < 0 ? "earlier" : "later", ", as after a change of time zone");
}

}  // namespace

std::optional<BatchProblem> unmatched_ids(const Model& model, const Patients& batch) {
  const Strings& given = batch.keys();
  const Strings& known = model.patients.keys();
  std::unordered_set<uint64_t> strangers;
  for (size_t i = 0; i < given.size(); ++i) {
    if (model.patients.find(std::string(given[i])) < 0)
      strangers.insert(hash_without_case_or_zeros(given[i]));
  }
  for (size_t i = 0; i < known.size() && !strangers.empty(); ++i) {
    if (strangers.count(hash_without_case_or_zeros(known[i])) == 0) continue;
    if (!differ_beyond_case_and_zeros(known)) break;
    return BatchProblem{*model.schema.id, "unmatched",
                        "some of its ids differ from the model's only in case, in leading zeros or "
                        "as 1e+05 does from 100000, "
                        "and count as new patients; give the ids as they were in the fit"};
  }
  return std::nullopt;
}

std::optional<BatchProblem> unmatched_times(const Model& model, const Rows& batch) {
  const Schema& schema = model.schema;
  if (!batch.id || !schema.time_is_date) return std::nullopt;
  const Positions features = used_features(schema);
  std::map<TimeSlip, Slipped> by_slip;
  // A change in how a column is written shows in any part of it.
  for (size_t row = 0; row < batch.size(); row += batch.size() / 256 + 1) {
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
    std::map<TimeSlip, bool> has_copy;
    for (const uint32_t stored : alike) {
      for (const TimeSlip& slip : slips_between(batch.times[row], model.rows.times[stored])) {
        has_copy[slip] |= values == hash_of_values(model.rows, stored, features);
      }
    }
    for (const auto& [slip, is_copy] : has_copy) {
      Slipped& rows = by_slip[slip];
      ++rows.all;
      if (!is_copy) continue;
      ++rows.equal;
      rows.equal_values.insert(values);
    }
  }
  const auto likeliest = std::max_element(by_slip.begin(), by_slip.end(), [](auto& a, auto& b) {
    return std::pair(a.second.are_copies(), a.second.equal) <
           std::pair(b.second.are_copies(), b.second.equal);
  });
  if (likeliest == by_slip.end() || !likeliest->second.are_copies()) return std::nullopt;
  return BatchProblem{
      *schema.time, "unmatched",
      concat("rows repeat the model's ", describe_slip(likeliest->first),
             ", so that each vouches for its copy; give the time as it was in the fit")};
}

}  // namespace odx
