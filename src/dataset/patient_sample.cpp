#include <algorithm>

#include "base/hash.hpp"
#include "dataset/sample.hpp"

namespace odx {
namespace {

// Numbers the patients from 0, and gives each a hash of all their rows.
Positions number_patients(const ReferenceRows& reference, const std::vector<uint64_t>& row_hashes,
                          std::vector<uint64_t>& hashes) {
  Positions numbers(reference.size());
  RowSlots slots(reference.patients.size());
  for (uint32_t row = 0; row < numbers.size(); ++row) {
    const int32_t own = reference.patient(row);
    const auto is_same = [&](int32_t other) { return reference.patient(other) == own; };
    const uint32_t first = own < 0 ? row : slots.find_or_add(mix(0, own), row, is_same);
    numbers[row] = first == row ? hashes.size() : numbers[first];
    if (first == row) hashes.push_back(0);
    hashes[numbers[row]] += mix(1, row_hashes[row]);
  }
  return numbers;
}

// Equal patients are judged alike, whichever of them were drawn: each has the fold of the first.
std::vector<uint8_t> folds_of_patients(const std::vector<uint64_t>& hashes,
                                       const Positions& drawn) {
  RowSlots slots(drawn.size());
  const auto has = [&](uint64_t hash) {
    return [&, hash](int32_t i) { return hashes[drawn[i]] == hash; };
  };
  for (size_t i = 0; i < drawn.size(); ++i)
    slots.find_or_add(hashes[drawn[i]], i, has(hashes[drawn[i]]));
  std::vector<uint8_t> folds(hashes.size());
  for (size_t patient = 0; patient < hashes.size(); ++patient) {
    const int32_t first = slots.find(hashes[patient], has(hashes[patient]));
    folds[patient] = first < 0 ? fold_count : first % fold_count;
  }
  return folds;
}

}  // namespace

PatientSample PatientSample::draw(const ReferenceRows& reference, size_t most,
                                  const Context& context) {
  const std::vector<uint64_t> row_hashes = rank_hashes(*reference.values, context);
  std::vector<uint64_t> hashes;
  const Positions numbers = number_patients(reference, row_hashes, hashes);
  const Positions drawn = draw_lots(hashes, most);
  PatientSample sample;
  sample.patients = static_cast<double>(drawn.size());
  sample.fold_of_row = take(folds_of_patients(hashes, drawn), numbers);

  std::vector<int32_t> place(hashes.size(), -1);
  for (size_t i = 0; i < drawn.size(); ++i) place[drawn[i]] = static_cast<int32_t>(i);
  std::vector<Positions> visits(drawn.size());
  for (uint32_t row = 0; row < numbers.size(); ++row) {
    if (place[numbers[row]] >= 0) visits[place[numbers[row]]].push_back(row);
  }
  for (Positions& rows : visits) {
    if (rows.size() > 1) rows = take(rows, draw_lots(take(row_hashes, rows), most));
  }

  // One row of each patient, then a second of each, and so on.
  std::vector<double> rows_drawn(drawn.size(), 0);
  Positions left = all_positions(drawn.size());
  for (size_t turn = 0; !left.empty(); ++turn) {
    for (const uint32_t i : left) {
      sample.rows.push_back(visits[i][turn]);
      sample.patient.push_back(i);
      ++rows_drawn[i];
    }
    const auto is_spent = [&](uint32_t i) { return visits[i].size() == turn + 1; };
    left.erase(std::remove_if(left.begin(), left.end(), is_spent), left.end());
    left.resize(std::min(left.size(), most - sample.rows.size()));
  }
  for (const uint32_t i : sample.patient) {
    sample.folds.push_back(i % fold_count);
    sample.weights.push_back(1 / rows_drawn[i]);
  }
  return sample;
}

}  // namespace odx
