// Building a table.
#include "base/limits.hpp"
#include "capi/handles.hpp"

namespace odx::capi {
namespace {

template <class T>
Array<T> copied(const T* values, size_t rows) {
  if (rows > 0) required(values, "values");
  Array<T> copy(rows);
  std::copy_n(values, rows, copy.begin());
  return copy;
}

// `fill` is given the new column and the number of rows.
template <class Fill>
odx_status add_column(odx_context* context, odx_table* handle, const char* name, ColumnType type,
                      const Fill& fill) {
  return guarded(context, [&] {
    Table& table = required(handle, "table").value;
    if (table.columns.size() == limits::columns) {
      fail(Fault::limit, "the table has more columns than the limit of ", limits::columns);
    }
    Column column{&required(name, "name"), type, {}, {}, {}, {}};
    fill(column, table.rows);
    if (!column.is_sound()) {
      fail(Fault::argument, "a code in column ", in_quotes(name),
           " is out of range: codes count from 0, and -1 is missing");
    }
    table.add(std::move(column));
  });
}

odx_status add_doubles(odx_context* context, odx_table* table, const char* name, ColumnType type,
                       const double* values) {
  return add_column(context, table, name, type,
                    [&](Column& column, size_t rows) { column.reals = copied(values, rows); });
}

}  // namespace
}  // namespace odx::capi

using namespace odx;
using namespace odx::capi;

odx_status odx_table_new(odx_context* context, size_t rows, odx_table** table) {
  return produce(context, table, [rows] {
    if (rows > limits::rows) fail(Fault::limit, rows, " rows are past the limit of ", limits::rows);
    return Table{rows, {}, {}};
  });
}

void odx_table_free(odx_table* table) { delete table; }

odx_status odx_table_add_reals(odx_context* context, odx_table* table, const char* name,
                               const double* values) {
  return add_doubles(context, table, name, ColumnType::real, values);
}

odx_status odx_table_add_dates(odx_context* context, odx_table* table, const char* name,
                               const double* days) {
  return add_doubles(context, table, name, ColumnType::date, days);
}

odx_status odx_table_add_integers(odx_context* context, odx_table* table, const char* name,
                                  const int64_t* values) {
  return add_column(context, table, name, ColumnType::integer,
                    [&](Column& column, size_t rows) { column.integers = copied(values, rows); });
}

odx_status odx_table_add_booleans(odx_context* context, odx_table* table, const char* name,
                                  const int32_t* values) {
  return add_column(context, table, name, ColumnType::boolean,
                    [&](Column& column, size_t rows) { column.codes = copied(values, rows); });
}

odx_status odx_table_add_text(odx_context* context, odx_table* table, const char* name,
                              const char* const* values) {
  return add_column(context, table, name, ColumnType::text, [&](Column& column, size_t rows) {
    if (rows > 0) required(values, "values");
    column.codes.resize(rows);
    for (size_t row = 0; row < rows; ++row) {
      column.codes[row] = values[row] == nullptr ? missing_code : column.labels.add(values[row]);
    }
  });
}

odx_status odx_table_add_mixed(odx_context* context, odx_table* table, const char* name,
                               const double* numbers, const char* const* texts) {
  return add_column(context, table, name, ColumnType::text, [&](Column& column, size_t rows) {
    if (rows > 0) required(numbers, "numbers");
    if (rows > 0) required(texts, "texts");
    column.codes.assign(rows, missing_code);
    for (size_t row = 0; row < rows; ++row) {
      if (!is_missing(numbers[row]))
        column.codes[row] = column.labels.add(exact_text(numbers[row]));
    }
    column.number_labels = column.labels.size();
    for (size_t row = 0; row < rows; ++row) {
      if (!is_missing(numbers[row]) || texts[row] == nullptr) continue;
      column.codes[row] = column.labels.add(texts[row]);
    }
  });
}

odx_status odx_table_add_coded(odx_context* context, odx_table* table, const char* name,
                               odx_type type, const int32_t* codes, const char* const* labels,
                               size_t label_count) {
  const ColumnType kind = type == ODX_TYPE_TEXT ? ColumnType::text : ColumnType::category;
  return add_column(context, table, name, kind, [&](Column& column, size_t rows) {
    if (type != ODX_TYPE_TEXT && type != ODX_TYPE_CATEGORY) {
      fail(Fault::argument, "a coded column must be ODX_TYPE_TEXT or ODX_TYPE_CATEGORY");
    }
    if (label_count > 0) required(labels, "labels");
    column.codes = copied(codes, rows);
    for (size_t i = 0; i < label_count; ++i) column.labels.add(&required(labels[i], "labels[i]"));
  });
}

odx_status odx_table_set_keys(odx_context* context, odx_table* table, const int64_t* keys) {
  return guarded(context, [&] {
    Table& rows = required(table, "table").value;
    if (rows.rows > 0) rows.keys.assign(&required(keys, "keys"), keys + rows.rows);
  });
}
