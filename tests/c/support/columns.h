/* Helpers for the tests of how columns are read. */
#ifndef ODX_TESTS_SUPPORT_COLUMNS_H
#define ODX_TESTS_SUPPORT_COLUMNS_H

#include "support.h"

/* Each adds a column whose cell in each row is what `cell` gives for that row. */
void add_reals_by(odx_table* table, const char* name, double (*cell)(size_t row));
void add_text_by(odx_table* table, const char* name, const char* (*cell)(size_t row));
/* Text from cells that are parted by "|", repeated for as many rows as the table has. */
void add_cells(odx_table* table, const char* name, const char* cells);

/* A table of one column, "lab": 10.5, 11.5, 12.5 and so on. */
odx_table* lab_table(size_t rows);
/* That table with a second column, "v", which holds these cells once. */
odx_table* lab_table_with(const char* cells);

odx_table* columns_of(const odx_model* model);
/* The line of odx_columns, or of odx_check, that is about this column; the row count if none. */
size_t line_named(const odx_table* result, const char* name);
const char* role_of(const odx_model* model, const char* name);
const char* note_of(const odx_model* model, const char* name);
/* What the model reads in one cell of `rows`, or of its training rows if that is NULL. */
double value_read(const odx_model* model, const odx_table* rows, size_t row, const char* name);
const char* label_read(const odx_model* model, const odx_table* rows, size_t row, const char* name);

#endif
