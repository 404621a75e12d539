// What every method of finding outliers provides. To add one, write a file that defines its Method,
// and name it in methods.cpp.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "base/options.hpp"
#include "calibration/calibration.hpp"
#include "dataset/reference_rows.hpp"
#include "format/archive.hpp"

namespace odx {

// What a detector says of one row. Each array has one element a feature, and is valid during the
// call that receives it.
struct Finding {
  double score = 0;  // missing if the row has nothing to be compared with
  // The score with nothing added to make up for missing cells.
  double least_score = 0;
  const double* contribution = nullptr;  // adds up to the score
  // Missing where the cell is. A fit to which these are extra work leaves them null for every row;
  // the first explanation, or saving, then works them out for the cutoffs.
  const double* deviation = nullptr;
  // Only with Detail::expectations: the value in the user's units or the category's code, and the
  // number of other patients that it rests on.
  const double* expected = nullptr;
  const double* support = nullptr;
};

enum class Detail : uint8_t { parts, expectations };

// Called once for each row, in any order and from any thread.
using Receive = std::function<void(size_t row, const Finding& finding)>;

class CellView;

class Detector {
 public:
  virtual ~Detector() = default;
  // A training row gets the same bits here as it got in the fit.
  virtual void assess(const Queries& queries, Detail detail, const Context& context,
                      const Receive& receive) const = 0;
  virtual void save(Writer& writer) const = 0;
  // From the training rows' scores. The default suits a score that is already a surprise.
  virtual Calibration calibrate(std::vector<double>&& /*scores*/) const { return {}; }

  // The deviations that the fit left out, one row a training row, if it kept something from which
  // they follow sooner than by `assess`. They are handed over once, and to one caller at a time.
  virtual Matrix take_deviations(const Context& /*context*/) const { return {}; }

  // How many neighbours odx_neighbours lists by default, and by which metric.
  virtual size_t listed_neighbours() const { return 5; }
  virtual Metric metric() const { return Metric::euclidean; }
  // The index of all the training rows, if the method keeps one.
  virtual const Index* index() const { return nullptr; }
  // The model of the cells, if the method keeps one.
  virtual const CellView* cells() const { return nullptr; }
  // Whether each expected value is its column's median or commonest, whatever else the row holds.
  virtual bool expects_the_typical() const { return false; }
  // The score above which the method itself flags a row, if it has a rule of its own.
  virtual std::optional<double> threshold() const { return std::nullopt; }
};

// Fits a detector, and gives `receive` the finding for each training row. The detector may keep a
// reference to the rows.
using Fitter = std::function<std::unique_ptr<Detector>(
    const ReferenceRows& reference, const Context& context, const Receive& receive)>;

struct Method {
  const char* name;
  bool uses_scale;
  bool uses_alpha;  // even when given a radius
  // Reads the method's own options. `classifier_takes_k` in a case base that votes.
  Fitter (*configure)(Options& options, bool classifier_takes_k);
  std::unique_ptr<Detector> (*load)(Reader& reader, const ReferenceRows& reference);
  uint32_t version = 1;  // of the section that the detector saves
};

std::vector<const Method*> all_methods();

}  // namespace odx
