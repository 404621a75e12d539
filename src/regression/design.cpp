#include "regression/design.hpp"

#include <algorithm>
#include <numeric>

#include "base/error.hpp"
#include "base/limits.hpp"

namespace odx {
namespace {

// Orthonormal polynomials of degree 1 and up over the equally spaced `levels`, as R's contr.poly.
// Each is the last times the place, less its parts along all before it: unlike the three-term
// recurrence, that stays accurate at a high degree.
void make_polynomials(Term* terms, const Positions& levels, const std::vector<double>& counts) {
  const size_t size = levels.size();
  const double observed = sum_of(counts);
  Matrix basis(size, size, 1 / std::sqrt(static_cast<double>(size)));
  for (size_t degree = 1; degree < size; ++degree) {
    double* next = basis[degree];
    for (size_t i = 0; i < size; ++i) {
      next[i] = basis[degree - 1][i] * (static_cast<double>(2 * i + 1) - static_cast<double>(size));
    }
    for (size_t lower = degree; lower-- > 0;) {
      const double part = std::inner_product(next, next + size, basis[lower], 0.0);
      for (size_t i = 0; i < size; ++i) next[i] -= part * basis[lower][i];
    }
    const double length = std::sqrt(std::inner_product(next, next + size, next, 0.0));
    Term& term = terms[degree - 1];
    term.category = static_cast<int32_t>(degree);
    term.mean = 0;
    term.contrast.resize(counts.size());
    for (size_t i = 0; i < size; ++i) {
      next[i] /= length;
      term.contrast[levels[i]] = next[i];
      term.mean += next[i] * counts[levels[i]] / observed;
    }
  }
}

}  // namespace

Design Design::of(const Matrix& values, const Positions& rows, const Positions& features,
                  const std::vector<Positions>& categories, const Positions& ordered) {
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
    Positions levels;
    for (const uint32_t code : categories[j]) {
      if (counts[code] == 0) continue;
      levels.push_back(code);
      if (levels.size() == 1) continue;
      design.terms.push_back({j, static_cast<int32_t>(code), static_cast<uint32_t>(counts.size()),
                              counts[code] / observed});
    }
    const bool is_ordered = std::count(ordered.begin(), ordered.end(), j) > 0;
    if (is_ordered && levels.size() > 1 && design.width() <= limits::terms) {
      make_polynomials(&design.terms[design.width() - levels.size()], levels, counts);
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
    } else if (!term.contrast.empty()) {
      *cells++ =
          value < term.categories ? term.contrast[static_cast<size_t>(value)] - term.mean : 0;
    } else {
      *cells++ = value < term.categories ? (value == term.category ? 1 : 0) - term.mean : 0;
    }
  }
}

}  // namespace odx
