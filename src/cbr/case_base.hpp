// The classifier of a model that has an outcome, and the similarity by which it retrieves cases.
#pragma once

#include <memory>
#include <vector>

#include "base/archive.hpp"
#include "detectors/screen.hpp"

namespace odx {

struct CaseOptions {
  // Reads the options of a fit that concern case-based reasoning.
  static CaseOptions read(Options& options);
};

// The stored cases, as the model holds them.
struct Cases {
  const Schema& schema;
  const Rows& rows;
  const std::vector<int32_t>& owners;  // as in Population
};

class CaseBase {
 public:
  // With `frozen`, keeps its scales and weights.
  static std::shared_ptr<const CaseBase> fit(const Cases& cases, const CaseOptions& options,
                                             const ScreenOptions& screening, const CaseBase* frozen,
                                             Context& context);
  static std::shared_ptr<const CaseBase> load(Reader& reader, const Cases& cases);
  void save(Writer& writer) const;

  const char* classifier_name() const;
  // One a feature.
  std::vector<double> weights() const;
  size_t k() const;
  // For each query, the k nearest precedents as list_rows gives them. Here and in the exclusions,
  // `row` counts among all the model's rows.
  std::vector<std::vector<Neighbour>> retrieve(const Queries& queries, size_t k,
                                               const Context& context) const;
};

}  // namespace odx
