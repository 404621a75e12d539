/* A made-up thyroid clinic, for the tests of case-based reasoning. A high `tsh` with a low `t4`
 * means "hypo", a high `t4` "hyper", and anything else "well". `age`, `pulse` and `ward` say
 * nothing, and `tsh` has a long tail, as real values do. */
#ifndef ODX_TESTS_CLINIC_H
#define ODX_TESTS_CLINIC_H

#include "support.h"

typedef struct Visit {
  double patient;
  double age;
  double pulse;
  double tsh;
  double t4;
  const char* ward;
  const char* diagnosis;
} Visit;

extern const char* const classifiers[3];

/* Each visit is of another patient. */
Visit* draw_visits(size_t count);
Visit* copy_visits(const Visit* visits, size_t count);
odx_table* table_of_visits(const Visit* visits, size_t count);
/* With `patient` as the id and `diagnosis` as the outcome. `more` is "" or options after a comma.
 */
odx_model* fit_visits(const Visit* visits, size_t count, const char* classifier, const char* more);

odx_table* classified(const odx_model* model, const Visit* visits, size_t count);
odx_model* retained(const odx_model* model, const odx_table* rows);
odx_model* pruned(const odx_model* model, const char* options);
size_t count_text(const odx_table* table, const char* name, const char* text);
/* The share of the visits whose diagnosis is the `best` class. */
double accuracy_on(const odx_model* model, const Visit* visits, size_t count);

#endif
