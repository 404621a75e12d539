/* Helpers for the tests of model files. */
#ifndef ODX_TESTS_FILES_H
#define ODX_TESTS_FILES_H

#include "support.h"

/* Saves a new model of so many rows. */
odx_status save_rows(size_t rows, const char* path);
size_t rows_in_file(const char* path);

/* Moves to a new folder, with a model of 50 rows in labs.odx. */
const char* enter_folder(void);
/* Fails if anything else is left there, such as a draft. */
void leave_folder(const char* folder);

#endif
