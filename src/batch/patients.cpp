#include "batch/patients.hpp"

#include <unordered_map>

#include "base/hash.hpp"

namespace odx {
namespace {

uint64_t hash_of_entry(const Rows& rows, uint32_t row) {
  uint64_t hash = mix(hash_cells((*rows.values)[row], rows.values->columns()), group_of(rows, row));
  if (!rows.times.empty()) hash = mix(hash, cell_bits(rows.times[row]));
  if (rows.tests.empty()) return hash;
  return mix(mix(mix(hash, rows.tests[row]), rows.words[row]), cell_bits(rows.results[row]));
}

// Without a time to tell two visits apart, it takes several equal numbers to rule out chance.
bool can_be_duplicate(const Model& model, const Rows& rows, uint32_t row) {
  const Schema& schema = model.schema;
  const bool is_timed = !rows.times.empty() && !is_missing(rows.times[row]);
  if (schema.is_long()) {
    const std::vector<TestModel>& tests = model.history->model.tests();
    const auto test = static_cast<size_t>(rows.tests[row]);
    const bool has_result = rows.words[row] >= 0 || !is_missing(rows.results[row]);
    // Replicates are often equal by chance.
    return is_timed && has_result && test < tests.size() && !tests[test].is_replicated;
  }
  size_t numbers = 0;
  for (size_t j = 0; j < schema.features.size(); ++j) {
    numbers += schema.features[j].categorical || is_missing((*rows.values)[row][j]) ? 0 : 1;
  }
  return is_timed ? has_cells(schema, (*rows.values)[row]) : numbers >= 3;
}

}  // namespace

void for_each_patient(const Model& model, const Batch& batch, const Context& context,
                      const std::function<PatientUser()>& make_user) {
  const Rows& table = batch.is_training ? model.rows : batch.whole ? *batch.whole : batch.rows;
  std::optional<RowsByPatient> own;
  if (!batch.is_training) own.emplace(Patients(table.id), table.size());
  const RowsByPatient& patients = own ? *own : model.patient_rows();
  const auto in_table = [&](uint32_t row) {
    return &table == &batch.rows ? row : batch.positions[row];
  };
  // The first row of each row's patient, and then the row's place in the batch.
  std::vector<uint64_t> order(batch.size());
  for (uint32_t row = 0; row < batch.size(); ++row) {
    order[row] = uint64_t{patients.first(in_table(row))} << 32U | row;
  }
  if (!std::is_sorted(order.begin(), order.end())) std::sort(order.begin(), order.end());
  const auto patient_at = [&](size_t i) { return static_cast<uint32_t>(order[i] >> 32U); };
  // A row takes as long as all its patient's, unless they are asked about too.
  size_t judged = 0;
  for (size_t i = 0; i < order.size(); ++i) {
    if (i == 0 || patient_at(i) != patient_at(i - 1)) judged += patients.of(patient_at(i)).size();
  }
  const size_t grain = 8192 * order.size() / std::max<size_t>(judged, 1);
  parallel_for(context, "history", order.size(), grain, [&](size_t i, size_t end, size_t) {
    // A patient goes to the chunk in which their rows begin.
    while (i > 0 && i < end && patient_at(i) == patient_at(i - 1)) ++i;
    if (i == end) return;
    const PatientUser use = make_user();
    BatchPatient patient{table, {}, -1, {}};
    while (i < end) {
      const uint32_t first = patient_at(i);
      patient.rows = patients.of(first);
      const auto key = !batch.is_training && table.id ? id_key(*table.id, first) : std::nullopt;
      patient.stored = key ? model.patients.find(*key) : -1;
      patient.asked.clear();
      for (; i < order.size() && patient_at(i) == first; ++i) {
        const auto row = static_cast<uint32_t>(order[i]);
        patient.asked.emplace_back(in_table(row), row);
      }
      use(patient);
    }
  });
}

Positions duplicate_rows(const Model& model, const Batch& batch, const Context& context) {
  if (!batch.rows.id) return {};
  std::vector<uint8_t> is_duplicate(batch.size(), 0);
  for_each_patient(model, batch, context, [&]() -> PatientUser {
    return [&](const BatchPatient& patient) {
      if (patient.rows.size() == 1) return;
      std::unordered_map<uint64_t, uint32_t> earliest;
      for (const uint32_t row : patient.rows)
        earliest.try_emplace(hash_of_entry(patient.table, row), row);
      for (const auto& [row, place] : patient.asked) {
        is_duplicate[place] = earliest[hash_of_entry(patient.table, row)] != row &&
                                      can_be_duplicate(model, patient.table, row)
                                  ? 1
                                  : 0;
      }
    };
  });
  return positions_where(batch.size(), [&](uint32_t row) { return is_duplicate[row] != 0; });
}

}  // namespace odx
