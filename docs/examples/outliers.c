/* Finds the mistyped potassium among twenty patients.
 *
 *   cc outliers.c $(pkg-config --cflags --libs odx) -o outliers */
#include <odx/odx.h>
#include <stdio.h>

enum { patient_count = 20 };

static const double sodium[patient_count] = {140, 138, 141, 137, 143, 139, 140, 142, 136, 139,
                                             141, 138, 144, 140, 137, 142, 139, 141, 138, 140};
static const double potassium[patient_count] = {4.1, 3.9, 4.4, 4.0, 4.6, 3.8, 4.3, 47,  4.2, 4.5,
                                                3.7, 4.1, 4.0, 4.8, 4.3, 3.9, 4.2, 4.0, 4.4, 3.6};

static void print_flagged(const odx_table* scores) {
  const int32_t* outlier = odx_table_codes(scores, odx_table_find(scores, "outlier"));
  const size_t reason = odx_table_find(scores, "reason");
  for (size_t row = 0; row < odx_table_row_count(scores); ++row) {
    if (outlier[row] == 1) printf("row %zu: %s\n", row, odx_table_text(scores, reason, row));
  }
}

static void print_notes(const odx_context* context) {
  for (size_t note = 0; note < odx_context_note_count(context); ++note) {
    fprintf(stderr, "note: %s\n", odx_context_note(context, note));
  }
}

int main(void) {
  odx_context* context = odx_context_new();
  odx_table* labs = NULL;
  odx_model* model = NULL;
  odx_table* scores = NULL;

  odx_status status = odx_table_new(context, patient_count, &labs);
  if (status == ODX_OK) status = odx_table_add_reals(context, labs, "sodium", sodium);
  if (status == ODX_OK) status = odx_table_add_reals(context, labs, "potassium", potassium);
  if (status == ODX_OK) status = odx_fit(context, labs, NULL, &model);
  print_notes(context);
  if (status == ODX_OK) status = odx_score(context, model, NULL, NULL, &scores);

  if (status == ODX_OK) {
    print_flagged(scores);
  } else {
    fprintf(stderr, "%s error: %s\n", odx_status_name(status), odx_context_error(context));
  }
  odx_table_free(scores);
  odx_model_free(model);
  odx_table_free(labs);
  odx_context_free(context);
  return status != ODX_OK;
}
