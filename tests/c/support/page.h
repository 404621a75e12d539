/* Helpers for the tests of the HTML page. */
#ifndef ODX_TESTS_PAGE_H
#define ODX_TESTS_PAGE_H

#include "support.h"

/* What a page holds between the tags of its main element. The rest is the same in every page. */
const char* page_content(odx_buffer* page);
const char* must_report(const odx_model* model, const odx_table* rows, const char* options);
size_t occurrences(const char* text, const char* words);
/* How many of the first 1000 numbered ids are there. */
size_t patients_on(const char* page);

/* `rows` ids from "id-0000-", or one label for all, to be changed before they join a table. */
const char** numbered_ids(size_t rows);
const char** same_labels(size_t rows, const char* label);
/* Normal values with this mean and a spread of 1, as text with two decimals. */
const char** measurements(size_t rows, double mean);
void add_text(odx_table* table, const char* name, const char* const* values);

#define assert_lacks(text, words) assert_int_equal(occurrences(text, words), 0)

#endif
