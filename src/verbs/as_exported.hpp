// Rows as they come back from a file. R, Excel and SQLite write 15 significant digits of a number.
#pragma once

#include "model/model.hpp"

namespace odx {

// The rows of `set`, which extends `model`, with every number cut to those digits, and no outcome
// where a measurement is a word or a code. They serve to tell whether a new row repeats a stored
// one.
Rows as_exported(const Model& model, const TrainingSet& set);

}  // namespace odx
