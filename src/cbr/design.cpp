#include "cbr/design.hpp"

#include "base/error.hpp"
#include "base/limits.hpp"

namespace odx {

Design Design::of(const Matrix& values, const Positions& rows, const Positions& features,
                  const std::vector<Positions>& categories) {
  Design design;
  for (const uint32_t j : features) {
    std::vector<double> counts(categories[j].size());
    double first = missing_real;
    double sum = 0;
    double observed = 0;
    for (const uint32_t row : rows) {
      const double value = values[row][j];
      if (is_missing(value)) continue;
      if (observed++ == 0) first = value;
      sum += value - first;
      if (!counts.empty()) ++counts[static_cast<size_t>(value)];
    }
    if (counts.empty()) {
      design.terms.push_back({j, missing_code, 0, observed > 0 ? first + sum / observed : 0});
    }
    bool has_baseline = false;
    for (const uint32_t code : categories[j]) {
      if (counts[code] > 0 && std::exchange(has_baseline, true)) {
        design.terms.push_back({j, static_cast<int32_t>(code), static_cast<uint32_t>(counts.size()),
                                counts[code] / observed});
      }
    }
  }
  if (design.width() > limits::terms) {
    fail(Fault::limit, "the regression would have ", design.width(),
         " parameters, and the limit is ", limits::terms,
         ": name fewer features, or ones with fewer categories");
  }
  return design;
}

void Design::expand(const double* row, double* cells) const {
  *cells++ = 1;
  for (const Term& term : terms) {
    const double value = row[term.feature];
    if (term.category == missing_code) {
      *cells++ = is_missing(value) ? 0 : value - term.mean;
    } else {
      *cells++ = value < term.categories ? (value == term.category ? 1 : 0) - term.mean : 0;
    }
  }
}

}  // namespace odx
