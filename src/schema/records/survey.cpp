#include "schema/records/survey.hpp"

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/row_slots.hpp"
#include "schema/read/headings.hpp"
#include "table/text.hpp"

namespace odx {
namespace {

constexpr uint64_t no_key = UINT64_MAX;

template <class Key>
Partition partition_by(size_t rows, size_t most_groups, const Key& key_of) {
  Partition parts{std::vector<int32_t>(rows, missing_code)};
  RowSlots slots(std::min(rows, most_groups));
  std::vector<uint64_t> keys;
  for (size_t row = 0; row < rows; ++row) {
    const uint64_t key = key_of(row);
    if (key == no_key) continue;
    const int32_t code = slots.find_or_add(mix(key, 0), keys.size(),
                                           [&](int32_t group) { return keys[group] == key; });
    if (static_cast<size_t>(code) == keys.size()) keys.push_back(key);
    parts.codes[row] = code;
    ++parts.rows;
  }
  parts.groups = keys.size();
  return parts;
}

uint64_t pair_key(int32_t first, int32_t second) {
  return static_cast<uint64_t>(first) << 32U | static_cast<uint32_t>(second);
}

// Equal for cells that are the same.
class CellKeys {
 public:
  explicit CellKeys(const Column& column) : column_(column), by_label_(column.labels.size()) {
    for (size_t code = 0; code < by_label_.size(); ++code) {
      const std::string_view key = id_key(column.labels[code]);
      by_label_[code] = key.empty() ? no_key : hash_bytes(key.data(), key.size());
    }
  }
  uint64_t operator()(size_t row) const {
    if (column_.is_null(row)) return no_key;
    if (column_.has_labels()) return by_label_[column_.codes[row]];
    if (column_.has_reals()) return cell_bits(column_.reals[row]);
    return mix(column_.type == ColumnType::boolean ? column_.codes[row] : column_.integers[row], 0);
  }

 private:
  const Column& column_;
  std::vector<uint64_t> by_label_;
};

}  // namespace

Partition Partition::by(const Partition& other) const {
  return partition_by(codes.size(), groups * (other.groups + 1), [&](size_t row) {
    return codes[row] < 0 ? no_key : pair_key(codes[row], other.codes[row]);
  });
}

size_t Partition::splits_by(const Partition& other) const {
  std::vector<bool> is_seen(groups);
  const Partition pairs = partition_by(codes.size(), groups * other.groups, [&](size_t row) {
    if (codes[row] < 0 || other.codes[row] < 0) return no_key;
    is_seen[codes[row]] = true;
    return pair_key(codes[row], other.codes[row]);
  });
  return pairs.groups - std::count(is_seen.begin(), is_seen.end(), true);
}

Survey::Survey(const Findings& findings)
    : findings_(findings),
      sources_(findings.sources),
      reasons_(mapped(findings.columns, &InferredColumn::reason)) {
  for (size_t i = 0; i < sources_.size(); ++i) {
    const std::string_view heading = bare_heading(sources_[i].heading);
    const RecordName& name = names_.emplace_back(record_name(heading));
    if (!request(i).is_left_out) continue;
    // A column that `features` leaves out has not been read, but may be the patient or the time.
    const NameHints hints = name_hints(heading);
    const Column& cells = findings.whole.table.columns[i];
    if (name.patient == PatientName::none && name.time <= TimeName::clerical && !hints.identifier &&
        !hints.subject && !hints.date && cells.type != ColumnType::date) {
      continue;
    }
    try {
      reasons_[i] = infer_column(cells, {}, findings.whole, sources_[i]).reason;
    } catch (const Error& error) {
      if (error.fault() != Fault::data && error.fault() != Fault::limit) throw;
    }
  }
}

const Column& Survey::column(size_t i) {
  const Column& whole = findings_.whole.table.columns[i];
  if (!sample_) return whole;
  if (sampled_.count(i) == 0) sampled_.emplace(i, whole.take(*sample_, ""));
  return sampled_.at(i);
}

bool Survey::is_open(size_t i) const {
  const Request& asked = request(i);
  return !asked.role && !asked.is_named && !asked.weight && !asked.type &&
         sources_[i].rules.part == Part::whole && is_utf8(sources_[i].heading);
}

Positions Survey::given(Role role) const {
  return positions_where(width(), [&](size_t i) { return request(i).role == role; });
}

std::vector<std::string> Survey::names(const Positions& columns) const {
  return mapped(columns, [&](size_t i) { return sources_[i].name; });
}

const Partition& Survey::partition(size_t i) {
  if (partitions_.count(i) == 0) {
    findings_.whole.context.progress("reading columns", 1);
    const Column& cells = column(i);
    const size_t most = cells.has_labels() ? cells.labels.size() : cells.size();
    partitions_.emplace(i, partition_by(cells.size(), most, CellKeys(cells)));
  }
  return partitions_.at(i);
}

const std::vector<double>& Survey::numbers(size_t i) {
  const auto [place, is_new] = numbers_.try_emplace(i);
  auto& [values, is_read] = place->second;
  if (is_new) {
    values.resize(column(i).size());
    is_read =
        Cells::of_numbers(column(i), sources_[i].rules).copy(0, values.size(), values.data(), 1);
  }
  return values;
}

bool Survey::is_readable(size_t i) {
  numbers(i);
  return numbers_.at(i).second;
}

double Survey::share_of_labels(size_t i, bool (*passes)(std::string_view)) {
  const Partition& parts = partition(i);
  int32_t seen = 0;
  double passed = 0;
  for (size_t row = 0; row < parts.codes.size(); ++row) {
    if (parts.codes[row] != seen) continue;
    ++seen;
    passed += passes(trimmed(column(i).text(row))) ? 1 : 0;
  }
  return passed / std::max(seen, 1);
}

void Survey::sample_patients(size_t id) {
  constexpr size_t enough_rows = 250'000;
  constexpr size_t enough_patients = 50;
  const Partition& patients = partition(id);
  const size_t step = std::min(patients.rows / enough_rows, patients.groups / enough_patients);
  if (step < 2) return;
  const CellKeys keys(column(id));
  sample_ = positions_where(patients.codes.size(), [&](size_t row) {
    return keys(row) != no_key && mix(keys(row), 1) % step == 0;
  });
  sample_->shrink_to_fit();
  partitions_.clear();
  numbers_.clear();
}

}  // namespace odx
