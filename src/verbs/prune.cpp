// odx_cbr_prune: a smaller case base that solves as much as it can of what this one does.
#include <algorithm>

#include "base/error.hpp"
#include "batch/cases.hpp"
#include "batch/estimates.hpp"
#include "cbr/competence/solving.hpp"
#include "verbs/verb.hpp"

namespace odx {
namespace {

size_t pruned_size(std::optional<double> size, const Precedents& precedents) {
  if (!size || (*size > 1 && *size != std::floor(*size))) {
    fail(Fault::option, R"(odx_cbr_prune needs "size": a number of cases, or a share below 1)");
  }
  const auto cases = static_cast<double>(precedents.size());
  const auto count =
      static_cast<size_t>(*size < 1 ? std::round(*size * cases) : std::min(*size, cases));
  const std::vector<size_t>& sizes = precedents.class_sizes();
  const size_t classes = sizes.size() - std::count(sizes.begin(), sizes.end(), 0);
  if (count < std::max<size_t>(classes, 2)) {
    fail(Fault::option, "size = ", *size, " leaves ", counted(count, "case"),
         ", but a case base needs at least 2, and one of each of its ",
         counted(classes, "outcome"));
  }
  return count;
}

Model prune(const Model& model, Options& options, Context& context) {
  if (model.of_visits) {
    fail(Fault::option, options.verb(),
         " would drop visits that the histories of a long table need; ",
         "to prune, fit a table with one row a visit");
  }
  const CaseBase& base = case_base_of(model, options.verb());
  require_classes(model, options.verb());
  const CaseOptions fitted = *model.fit_options().cases;
  const auto given =
      options.number("size", {1e-300, 1e100, "a number of cases, or a share below 1"});
  std::optional<double> radius = read_radius(options);
  options.finish();
  const Precedents& precedents = base.precedents();
  const size_t size = pruned_size(given, precedents);

  const Grid grid = Grid::of(precedents, context);
  if (!radius) radius = fitted.radius;
  if (!radius) {
    radius =
        choose_radii(base.similarity(), base.sample(), isolation_k(fitted, precedents), context)
            .solving;
  }
  const Positions kept = prune_cases(precedents, Solving::of(base.similarity(), *radius, context),
                                     grid, size, context);
  context.note(concat("Kept ", kept.size(), " of ", counted(precedents.size(), "case"), "."));
  const Pruning pruning{kept, grid};
  return refit(model, {model.schema, model.rows.take(take(precedents.rows(), kept))}, context,
               kept.size() < precedents.size() ? &pruning : nullptr);
}

}  // namespace

extern const VerbOf<Model, const Model&> prune_verb{
    {"odx_cbr_prune", {"size", "radius", "threads"}, {}}, prune};

}  // namespace odx
