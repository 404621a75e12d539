#include "tables/verbs.hpp"

namespace odx_sql {
namespace {

odx_status call_columns(odx_context* context, const odx_model* model, const odx_table* /*rows*/,
                        const char* options, odx_table** result) {
  return odx_columns(context, model, options, result);
}

odx_status call_influence(odx_context* context, const odx_model* /*model*/, const odx_table* rows,
                          const char* options, odx_table** result) {
  return odx_influence(context, rows, options, result);
}

}  // namespace

// A column with no type holds the user's own values, whatever their type.
const std::vector<Verb>& verbs() {
  static const std::vector<Verb> all = {
      {"odx_scores",
       odx_score,
       Reading::by_row,
       {"row INTEGER", "id", "score REAL", "p_value REAL", "outlier INTEGER", "status TEXT",
        "feature TEXT", "reason TEXT", "note TEXT"}},
      {"odx_explanations",
       odx_explain,
       Reading::by_row,
       {"row INTEGER", "id", "feature TEXT", "value REAL", "expected REAL", "category TEXT",
        "expected_category TEXT", "deviation REAL", "contribution REAL", "cutoff_warning REAL",
        "cutoff_extreme REAL", "band TEXT"}},
      {"odx_neighbours",
       odx_neighbours,
       Reading::by_row,
       {"row INTEGER", "id", "rank INTEGER", "neighbour_row INTEGER", "neighbour_id",
        "distance REAL", "outcome", "effect"}},
      {"odx_columns",
       call_columns,
       Reading::nothing,
       {"name TEXT", "role TEXT", "note TEXT", "missing INTEGER", "low REAL", "typical REAL",
        "high REAL", "weight REAL", "typical_category TEXT"}},
      {"odx_check",
       odx_check,
       Reading::sample,
       {"name TEXT", "problem TEXT", "detail TEXT", "note TEXT"}},
      {"odx_cbr_classes",
       odx_cbr_classify,
       Reading::by_row,
       {"row INTEGER", "id", "class", "status TEXT", "best", "confidence REAL", "note TEXT"}},
      {"odx_cbr_competence",
       odx_cbr_competence,
       Reading::queries,
       {"row INTEGER", "id", "outcome", "category TEXT", "coverage INTEGER", "reachability INTEGER",
        "pivotal INTEGER", "inconsistent INTEGER", "isolated INTEGER", "uses INTEGER",
        "note TEXT"}},
      {"odx_influence",
       call_influence,
       Reading::alone,
       {"row INTEGER", "id", "residual REAL", "leverage REAL", "cooks_d REAL", "dffits REAL",
        "dfbetas REAL", "outlier INTEGER", "studentised REAL", "cooks_cutoff REAL", "note TEXT"}},
      {"odx_evaluate",
       odx_evaluate,
       Reading::whole,
       {"class", "tp INTEGER", "fp INTEGER", "tn INTEGER", "fn INTEGER", "sensitivity REAL",
        "specificity REAL", "accuracy REAL", "error REAL", "mse REAL", "declined INTEGER",
        "overall REAL", "baseline REAL", "note TEXT"}},
  };
  return all;
}

}  // namespace odx_sql
