#include "explain/explanations.hpp"

#include <algorithm>
#include <unordered_map>

#include "base/distributions.hpp"
#include "base/error.hpp"
#include "schema/read/pairs.hpp"

namespace odx {

Levels normal_cutoffs(const Levels& levels) {
  Levels cutoffs{};
  for (size_t k = 0; k < cutoffs.size(); ++k) {
    cutoffs[k] = levels[k] == 0 ? 0 : normal_tail_inverse(std::max((1 - levels[k]) / 2, 1e-300));
  }
  return cutoffs;
}

std::optional<Band> band_of(double deviation, const double* cutoffs) {
  if (is_missing(deviation)) return std::nullopt;
  // A deviation that differs from a cutoff by rounding alone is not above it.
  const auto above = [deviation](double cutoff) {
    return deviation > cutoff && !are_tied(cutoff, deviation);
  };
  return above(cutoffs[1]) ? Band::extreme : above(cutoffs[0]) ? Band::warning : Band::normal;
}

ExplainOptions ExplainOptions::read(Options& options, const Schema& schema) {
  ExplainOptions read;
  const std::vector<double> levels = options.numbers("cutoffs", closed_share).value();
  if (levels.size() != 2 || levels.front() > levels.back()) {
    fail(Fault::option, R"(the option "cutoffs" must be two probabilities, the lower first, )",
         "such as 0.9 and 0.99");
  }
  read.levels = {levels.front(), levels.back()};
  const auto shown = options.texts("columns");
  if (schema.is_long()) {
    if (shown)
      fail(Fault::option,
           R"("columns" is for a wide table; here each line has one result, so choose "rows")");
    return read;
  }
  if (!shown) {
    read.features = used_features(schema);
    read.watched = positions_where(schema.features.size(),
                                   [&](uint32_t j) { return schema.features[j].is_watched; });
    return read;
  }
  std::vector<std::string> names;
  std::unordered_map<std::string_view, uint32_t> positions;
  for (const Feature& feature : schema.features) {
    positions.emplace(feature.name, names.size());
    names.push_back(feature.name);
  }
  if (shown->empty()) fail(Fault::option, R"(the option "columns" names no column)");
  for (const std::string& name : *shown) {
    const auto found = positions.find(name);
    const Positions named =
        found == positions.end() ? features_named(schema, name) : Positions{found->second};
    if (named.empty()) {
      fail(Fault::option, R"(the option "columns" names )", in_quotes(name),
           ", which is not a feature of this model; the features are ", quoted_list(names));
    }
    read.features.insert(read.features.end(), named.begin(), named.end());
  }
  std::sort(read.features.begin(), read.features.end());
  read.features.erase(std::unique(read.features.begin(), read.features.end()), read.features.end());
  return read;
}

Positions ExplainOptions::of_row(const double* contribution) const {
  Positions shown = features;
  for (const uint32_t j : watched) {
    if (contribution[j] > 0) shown.push_back(j);
  }
  order_by_contribution(contribution, shown);
  return shown;
}

void order_by_contribution(const double* contribution, Positions& features) {
  const auto size = [contribution](uint32_t j) {
    return is_missing(contribution[j]) ? 0 : contribution[j];
  };
  std::sort(features.begin(), features.end(), [&](uint32_t a, uint32_t b) {
    return size(a) > size(b) || (size(a) == size(b) && a < b);
  });
}

}  // namespace odx
