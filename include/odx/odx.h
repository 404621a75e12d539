/* odx: explainable outlier detection and case-based reasoning for tables.
 *
 * Every verb takes a table and options, and returns a table. Options are a JSON object; NULL or ""
 * means the defaults. All text is UTF-8. docs/c.md is the manual.
 *
 * Ownership: a handle that a function writes through its last argument is yours, to be released
 * with the matching free function; after a failure it is NULL. Free functions accept NULL. Arrays
 * that you pass in are copied. A pointer that a getter returns lives as long as its handle is
 * neither changed nor freed.
 *
 * Threads: a model never changes, and any number of threads may use it at once, as they may a table
 * that none of them adds to. A context serves one call at a time. */
#ifndef ODX_ODX_H
#define ODX_ODX_H

#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__) && !defined(_WIN32) && !defined(ODX_STATIC)
#define ODX_API __attribute__((visibility("default")))
#else
#define ODX_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

#define ODX_VERSION "0.2.0"

typedef struct odx_context odx_context;
typedef struct odx_table odx_table;
typedef struct odx_model odx_model;
typedef struct odx_buffer odx_buffer;

typedef enum odx_status {
  ODX_OK = 0,
  ODX_ERROR_ARGUMENT = 1, /* a NULL handle, or arrays that do not fit together */
  ODX_ERROR_OPTION = 2,   /* an unknown option or a bad value */
  ODX_ERROR_DATA = 3,     /* the table cannot be used as it is */
  ODX_ERROR_MODEL = 4,    /* the bytes are no model, or a damaged one */
  ODX_ERROR_VERSION = 5,  /* the model was stored by a newer release */
  ODX_ERROR_LIMIT = 6,    /* past a limit of docs/limits.md */
  ODX_ERROR_MEMORY = 7,
  ODX_ERROR_IO = 8, /* a file, or a read or write callback, failed */
  ODX_CANCELLED = 9,
  ODX_ERROR_INTERNAL = 10
} odx_status;

/* The release of the library that is running. */
ODX_API const char* odx_version(void);
/* "ok", "argument", "option", "data", "model", "version", "limit", "memory", "io", "cancelled" or
 * "internal". */
ODX_API const char* odx_status_name(odx_status status);

/* ---- Context: the error text, notes and progress of a call ---- */

/* Called on the calling thread only, with the share of `stage` that is done. Return non-zero to
 * cancel: the verb then returns ODX_CANCELLED. */
typedef int (*odx_progress_fn)(void* user, const char* stage, double done);

/* NULL when out of memory. */
ODX_API odx_context* odx_context_new(void);
ODX_API void odx_context_free(odx_context* context);
ODX_API void odx_context_set_progress(odx_context* context, odx_progress_fn progress, void* user);
/* The number of a table's first row in results, options and messages: 0 unless set to 1. */
ODX_API void odx_context_set_first_row(odx_context* context, int first_row);
/* For a binding: messages call the verb by this name, which is not copied. NULL undoes it. */
ODX_API void odx_context_set_verb_name(odx_context* context, const char* name);
/* For a binding: given an option's value as JSON, returns it as the binding's users write it, for
 * errors and notes. The text must last until the function's next call. NULL keeps the JSON. */
typedef const char* (*odx_spell_fn)(void* user, const char* json);
ODX_API void odx_context_set_spelling(odx_context* context, odx_spell_fn spell, void* user);
/* What went wrong in the last call that took this context; "" after a success. */
ODX_API const char* odx_context_error(const odx_context* context);
/* The notes of the last call that took this context. Show them to the user. */
ODX_API size_t odx_context_note_count(const odx_context* context);
ODX_API const char* odx_context_note(const odx_context* context, size_t note);

/* ---- Tables ---- */

typedef enum odx_type {
  ODX_TYPE_NONE = 0,     /* no such column */
  ODX_TYPE_REAL = 1,     /* doubles; NaN is missing */
  ODX_TYPE_INTEGER = 2,  /* 64-bit integers; ODX_MISSING_INTEGER is missing */
  ODX_TYPE_BOOLEAN = 3,  /* codes 0 and 1; ODX_MISSING_CODE is missing */
  ODX_TYPE_TEXT = 4,     /* codes into labels; the core decides what the text holds */
  ODX_TYPE_CATEGORY = 5, /* codes into labels; categorical even if the labels are digits */
  ODX_TYPE_DATE = 6      /* doubles, in days since 1970-01-01; NaN is missing */
} odx_type;

#define ODX_MISSING_INTEGER INT64_MIN
#define ODX_MISSING_CODE (-1)

/* A table of `rows` rows and no columns. Each array added to it has `rows` elements. */
ODX_API odx_status odx_table_new(odx_context* context, size_t rows, odx_table** table);
ODX_API void odx_table_free(odx_table* table);

ODX_API odx_status odx_table_add_reals(odx_context* context, odx_table* table, const char* name,
                                       const double* values);
ODX_API odx_status odx_table_add_dates(odx_context* context, odx_table* table, const char* name,
                                       const double* days);
ODX_API odx_status odx_table_add_integers(odx_context* context, odx_table* table, const char* name,
                                          const int64_t* values);
ODX_API odx_status odx_table_add_booleans(odx_context* context, odx_table* table, const char* name,
                                          const int32_t* values);
/* One string a row; NULL is missing. */
ODX_API odx_status odx_table_add_text(odx_context* context, odx_table* table, const char* name,
                                      const char* const* values);
/* A text column in which some cells are numbers already, as in a spreadsheet: a row has its number,
 * or its text where that is NaN. No decimal mark of the texts changes a number. */
ODX_API odx_status odx_table_add_mixed(odx_context* context, odx_table* table, const char* name,
                                       const double* numbers, const char* const* texts);
/* Codes from 0 into `labels`, as ODX_TYPE_TEXT or ODX_TYPE_CATEGORY. Labels may repeat. */
ODX_API odx_status odx_table_add_coded(odx_context* context, odx_table* table, const char* name,
                                       odx_type type, const int32_t* codes,
                                       const char* const* labels, size_t label_count);
/* Your own number for each row, such as a rowid. Messages name a row by its key, and a model keeps
 * its rows' keys for odx_identify. The `row` of a result is always a position. */
ODX_API odx_status odx_table_set_keys(odx_context* context, odx_table* table, const int64_t* keys);

/* Getters give 0 or NULL for a NULL table, an absent column, or a column of another type. */
ODX_API size_t odx_table_row_count(const odx_table* table);
ODX_API size_t odx_table_column_count(const odx_table* table);
/* The position of the first column of this name, or the column count if there is none. */
ODX_API size_t odx_table_find(const odx_table* table, const char* name);
ODX_API const char* odx_table_name(const odx_table* table, size_t column);
ODX_API odx_type odx_table_type(const odx_table* table, size_t column);
ODX_API const double* odx_table_reals(const odx_table* table, size_t column); /* real, date */
ODX_API const int64_t* odx_table_integers(const odx_table* table, size_t column);
/* Of a boolean, text or category column. */
ODX_API const int32_t* odx_table_codes(const odx_table* table, size_t column);
ODX_API size_t odx_table_label_count(const odx_table* table, size_t column);
ODX_API const char* odx_table_label(const odx_table* table, size_t column, size_t code);
/* The label of one cell of a text or category column; NULL if it is missing. */
ODX_API const char* odx_table_text(const odx_table* table, size_t column, size_t row);

/* ---- Buffers: bytes or text that the library made ---- */

/* Followed by a zero byte that the size does not count. */
ODX_API const char* odx_buffer_data(const odx_buffer* buffer);
ODX_API size_t odx_buffer_size(const odx_buffer* buffer);
ODX_API void odx_buffer_free(odx_buffer* buffer);

/* Each verb's options with their defaults, and its result's columns with their types. */
ODX_API odx_status odx_verbs(odx_context* context, odx_table** result);

/* ---- Outliers. With `rows` NULL, a verb answers for the model's training rows. ---- */

ODX_API odx_status odx_fit(odx_context* context, const odx_table* table, const char* options,
                           odx_model** model);
ODX_API void odx_model_free(odx_model* model);
/* A JSON object: the method, the columns read, the counts of rows, and the notes of the fit. */
ODX_API odx_status odx_describe(odx_context* context, const odx_model* model, odx_buffer** json);
/* Each column's role, with the reason for it. */
ODX_API odx_status odx_columns(odx_context* context, const odx_model* model, const char* options,
                               odx_table** result);
/* How unusual each row is, and whether it is flagged. */
ODX_API odx_status odx_score(odx_context* context, const odx_model* model, const odx_table* rows,
                             const char* options, odx_table** result);
/* Each column's part in each row's score. */
ODX_API odx_status odx_explain(odx_context* context, const odx_model* model, const odx_table* rows,
                               const char* options, odx_table** result);
/* The results of odx_score and odx_explain, for the price of one search. */
ODX_API odx_status odx_assess(odx_context* context, const odx_model* model, const odx_table* rows,
                              const char* options, odx_table** scores, odx_table** explanations);
/* The cells that are probably wrong, the surest first, with their kinds and likely corrections. */
ODX_API odx_status odx_cells(odx_context* context, const odx_model* model, const odx_table* rows,
                             const char* options, odx_table** result);
/* The nearest training rows; in a case base, the precedents. */
ODX_API odx_status odx_neighbours(odx_context* context, const odx_model* model,
                                  const odx_table* rows, const char* options, odx_table** result);
/* The columns in which a new batch differs from the training rows. */
ODX_API odx_status odx_check(odx_context* context, const odx_model* model, const odx_table* rows,
                             const char* options, odx_table** result);
/* Each row's key, and a fingerprint of the cells that the model reads from it: tells whether the
 * row that has a stored key now is still the row that was stored. */
ODX_API odx_status odx_identify(odx_context* context, const odx_model* model, const odx_table* rows,
                                const char* options, odx_table** result);
/* Two ids name the same subject if their keys are equal. An id that is missing has the key "". */
ODX_API odx_status odx_id_key(odx_context* context, const char* id, odx_buffer** key);
/* One self-contained HTML page. */
ODX_API odx_status odx_report(odx_context* context, const odx_model* model, const odx_table* rows,
                              const char* options, odx_buffer** html);

/* ---- Cases: for a model fitted with an `outcome` ---- */

/* A proposed class or an estimate for each row, or the reason for declining. */
ODX_API odx_status odx_cbr_classify(odx_context* context, const odx_model* model,
                                    const odx_table* rows, const char* options, odx_table** result);
/* For each row and column, how much that column speaks for the proposal. */
ODX_API odx_status odx_cbr_explain(odx_context* context, const odx_model* model,
                                   const odx_table* rows, const char* options, odx_table** result);
/* A new model that also holds the confirmed cases in `rows`. */
ODX_API odx_status odx_cbr_retain(odx_context* context, const odx_model* model,
                                  const odx_table* rows, const char* options, odx_model** result);
/* What each case adds to the case base. `queries` may be NULL. */
ODX_API odx_status odx_cbr_competence(odx_context* context, const odx_model* model,
                                      const odx_table* queries, const char* options,
                                      odx_table** result);
/* A new model cut down to the option `size`. */
ODX_API odx_status odx_cbr_prune(odx_context* context, const odx_model* model, const char* options,
                                 odx_model** result);
/* Confusion counts and rates by class; with the option `truth`, for the detector's flags. */
ODX_API odx_status odx_evaluate(odx_context* context, const odx_model* model, const odx_table* rows,
                                const char* options, odx_table** result);

/* ---- Cursors: a verb's result in parts, for a table that stays with you ---- */

typedef struct odx_cursor odx_cursor;

/* What a cursor asks of your table. Go through the rows in order, and gather those that `takes`
 * accepts, until you have `most_rows` or the table ends. A release may add members at the end. */
typedef struct odx_scan {
  size_t most_rows;
  int from_start;        /* else go on after the last row that you looked at */
  int is_aside;          /* a second pass, which must leave the place of the first as it is */
  const char* id_column; /* if not NULL, give `takes` this cell as text, and "" for a missing one */
  /* Call it once for each row, with NULL if there is no such column. If it is NULL, take all. */
  int (*takes)(const struct odx_scan* scan, const char* id);
} odx_scan;

/* Both return 0, or non-zero to fail. The cursor frees `part`; build it with another context. */
typedef int (*odx_size_fn)(void* user, size_t* rows, size_t* columns);
typedef int (*odx_scan_fn)(void* user, const odx_scan* scan, odx_table** part);

/* odx_check, or a verb that answers row by row, such as odx_score. */
typedef odx_status (*odx_verb_fn)(odx_context* context, const odx_model* model,
                                  const odx_table* rows, const char* options, odx_table** result);

/* With `size` and `scan` NULL, it answers for the training rows. The model must outlive it. */
ODX_API odx_status odx_cursor_new(odx_context* context, const odx_model* model, odx_verb_fn verb,
                                  const char* options, odx_size_fn size, odx_scan_fn scan,
                                  void* user, odx_cursor** cursor);
ODX_API void odx_cursor_free(odx_cursor* cursor);
/* The next part of the result, or NULL if none is left. Its `row` counts within the last part that
 * was not read aside, or among the training rows. A failure puts it at its end. */
ODX_API odx_status odx_cursor_next(odx_context* context, odx_cursor* cursor, odx_table** result);
ODX_API int odx_cursor_at_end(const odx_cursor* cursor);
ODX_API void odx_cursor_rewind(odx_cursor* cursor);
/* The result for rows that you took from the table yourself, as the whole table would give it. If
 * odx_describe says "whole_patients", take all the rows of their patients, and choose by "rows". */
ODX_API odx_status odx_cursor_answer(odx_context* context, odx_cursor* cursor,
                                     const odx_table* rows, odx_table** result);

/* ---- Regression diagnostics ---- */

ODX_API odx_status odx_influence(odx_context* context, const odx_table* table, const char* options,
                                 odx_table** result);
/* The page for a result of odx_influence. */
ODX_API odx_status odx_influence_report(odx_context* context, const odx_table* influence,
                                        const char* options, odx_buffer** html);

/* ---- Stored models. They contain the training rows: guard them as you guard the table. ---- */

/* Takes all `size` bytes and returns 0, or returns non-zero to fail. */
typedef int (*odx_write_fn)(void* user, const void* bytes, size_t size);
/* Fills up to `size` bytes and returns how many: 0 at the end, negative to fail. */
typedef ptrdiff_t (*odx_read_fn)(void* user, void* bytes, size_t size);

ODX_API odx_status odx_save(odx_context* context, const odx_model* model, odx_buffer** bytes);
ODX_API odx_status odx_load(odx_context* context, const void* bytes, size_t size,
                            odx_model** model);
ODX_API odx_status odx_save_stream(odx_context* context, const odx_model* model, odx_write_fn write,
                                   void* user);
ODX_API odx_status odx_load_stream(odx_context* context, odx_read_fn read, void* user,
                                   odx_model** model);
/* Follows links, and keeps an old file's owner, group, mode and ACL. Atomic: after a failure,
 * `path` holds what it held before. docs/dev/format.md says when it is written in place. */
ODX_API odx_status odx_save_file(odx_context* context, const odx_model* model, const char* path);
ODX_API odx_status odx_load_file(odx_context* context, const char* path, odx_model** model);

#ifdef __cplusplus
}
#endif

#endif /* ODX_ODX_H */
