#include <algorithm>
#include <cstdint>
#include <vector>

#include "convert.h"

namespace odx_r {
namespace {

// Numbers the distinct strings of a character vector. R keeps one copy of each string, so their
// addresses tell them apart and no text is read.
class StringCodes {
 public:
  int32_t code(SEXP string) {
    size_t slot = slot_of(string);
    if (slots_[slot] == empty) {
      if (2 * strings_.size() >= slots_.size()) {
        grow();
        slot = slot_of(string);
      }
      slots_[slot] = static_cast<int32_t>(strings_.size());
      strings_.push_back(string);
    }
    return slots_[slot];
  }

  const std::vector<SEXP>& strings() const { return strings_; }

 private:
  static constexpr int32_t empty = -1;

  size_t slot_of(SEXP string) const {
    constexpr uint64_t golden_ratio = 0x9E3779B97F4A7C15U;
    const size_t mask = slots_.size() - 1;
    size_t slot = (reinterpret_cast<uintptr_t>(string) * golden_ratio >> 32U) & mask;
    while (slots_[slot] != empty && strings_[slots_[slot]] != string) slot = (slot + 1) & mask;
    return slot;
  }

  void grow() {
    slots_.assign(4 * slots_.size(), empty);
    for (size_t i = 0; i < strings_.size(); ++i) {
      slots_[slot_of(strings_[i])] = static_cast<int32_t>(i);
    }
  }

  std::vector<SEXP> strings_;
  std::vector<int32_t> slots_ = std::vector<int32_t>(16, empty);
};

std::vector<const char*> utf8_texts(const SEXP* strings, size_t count) {
  std::vector<const char*> texts(count);
  safely([&] {
    for (size_t i = 0; i < count; ++i) {
      texts[i] = strings[i] == NA_STRING ? "" : utf8_of(strings[i]);
    }
    return R_NilValue;
  });
  return texts;
}

std::vector<const char*> utf8_texts(SEXP strings) {
  if (TYPEOF(strings) != STRSXP) throw Failure{ODX_ERROR_DATA, "names and levels must be text"};
  return utf8_texts(elements<SEXP>(strings), static_cast<size_t>(XLENGTH(strings)));
}

// An integer or logical vector as `Cell`s, each less `origin`.
template <class Cell>
std::vector<Cell> recoded(SEXP column, Cell missing, Cell origin = 0) {
  const int* values = elements<int>(column);
  std::vector<Cell> cells(static_cast<size_t>(XLENGTH(column)));
  std::transform(values, values + cells.size(), cells.begin(), [=, na = NA_INTEGER](int value) {
    return value == na ? missing : value - origin;
  });
  return cells;
}

std::string column_text(const std::string& name) { return "column \"" + name + "\""; }

void add_factor(Call& call, odx_table* table, const char* name, SEXP column) {
  const auto labels = utf8_texts(Rf_getAttrib(column, R_LevelsSymbol));
  const auto codes = recoded<int32_t>(column, ODX_MISSING_CODE, 1);
  call.run(odx_table_add_coded, table, name, ODX_TYPE_CATEGORY, codes.data(), labels.data(),
           labels.size());
}

void add_character(Call& call, odx_table* table, const char* name, SEXP column) {
  const SEXP* cells = elements<SEXP>(column);
  StringCodes distinct;
  std::vector<int32_t> codes(static_cast<size_t>(XLENGTH(column)));
  std::transform(cells, cells + codes.size(), codes.begin(), [&](SEXP cell) {
    return cell == NA_STRING ? ODX_MISSING_CODE : distinct.code(cell);
  });
  const auto labels = utf8_texts(distinct.strings().data(), distinct.strings().size());
  call.run(odx_table_add_coded, table, name, ODX_TYPE_TEXT, codes.data(), labels.data(),
           labels.size());
}

void add_column(Call& call, odx_table* table, const char* name, SEXP column) {
  switch (TYPEOF(column)) {
    case REALSXP:
      // bit64 keeps its integers in the bits of doubles, and marks a missing one as the library
      // does.
      if (Rf_inherits(column, "integer64")) {
        return call.run(odx_table_add_integers, table, name, elements<int64_t>(column));
      }
      return call.run(Rf_inherits(column, "Date") ? odx_table_add_dates : odx_table_add_reals,
                      table, name, elements<double>(column));
    case INTSXP:
      if (Rf_isFactor(column)) return add_factor(call, table, name, column);
      return call.run(odx_table_add_integers, table, name,
                      recoded<int64_t>(column, ODX_MISSING_INTEGER).data());
    case LGLSXP:
      return call.run(odx_table_add_booleans, table, name,
                      recoded<int32_t>(column, ODX_MISSING_CODE).data());
    case STRSXP:
      return add_character(call, table, name, column);
    default:
      throw Failure{ODX_ERROR_DATA, column_text(name) + " is of no usable type"};
  }
}

}  // namespace

Table to_table(Call& call, SEXP columns) {
  if (Rf_isNull(columns)) return nullptr;
  const R_xlen_t rows = XLENGTH(columns) == 0 ? 0 : Rf_xlength(VECTOR_ELT(columns, 0));
  auto table = call.make<Table>(odx_table_new, static_cast<size_t>(rows));
  if (XLENGTH(columns) == 0) return table;
  R_xlen_t position = 0;
  for (const char* name : utf8_texts(Rf_getAttrib(columns, R_NamesSymbol))) {
    SEXP column = VECTOR_ELT(columns, position++);
    if (Rf_xlength(column) != rows) {
      throw Failure{ODX_ERROR_DATA,
                    column_text(name) + " has " + std::to_string(Rf_xlength(column)) +
                        " values, but the first column has " + std::to_string(rows)};
    }
    add_column(call, table.get(), name, column);
  }
  SEXP keys = safely([&] { return Rf_getAttrib(columns, Rf_install("row_keys")); });
  if (TYPEOF(keys) == REALSXP && XLENGTH(keys) == rows) {
    const std::vector<int64_t> numbers(elements<double>(keys), elements<double>(keys) + rows);
    if (rows > 0) call.run(odx_table_set_keys, table.get(), numbers.data());
  }
  return table;
}

}  // namespace odx_r
