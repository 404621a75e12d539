// The columns of a linear model: an intercept, each numeric feature, and an indicator for every
// category of a feature but its first. An ordered feature has polynomials in their place.
#pragma once

#include <string>
#include <vector>

#include "schema/schema.hpp"

namespace odx {

struct Term {
  uint32_t feature = 0;
  int32_t category = missing_code;  // for an indicator
  uint32_t categories = 0;          // that its feature has
  double mean = 0;                  // stands in for a missing cell and an unseen category
  // For a polynomial, its value by category; `category` is then its degree. Only influence has
  // such terms, so they are never stored.
  std::vector<double> contrast = {};

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.feature, self.category, self.categories, self.mean);
    archive.require(std::isfinite(self.mean));
  }
};

// Each term is taken less its mean, which keeps a large offset from costing digits.
struct Design {
  std::vector<Term> terms;  // after the intercept

  // Of the `rows` of `values`. `categories` has for each feature its codes, the baseline first.
  // Those of the `ordered` features are in their order.
  static Design of(const Matrix& values, const Positions& rows, const Positions& features,
                   const std::vector<Positions>& categories, const Positions& ordered = {});
  size_t width() const { return terms.size() + 1; }
  // Writes width() cells.
  void expand(const double* row, double* cells) const;

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.terms);
  }
};

}  // namespace odx
