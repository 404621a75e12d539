// odx_fit: a model of a table. Its options are declared beside the model, which is refitted under
// them.
#include "verbs/verb.hpp"

namespace odx {

extern const VerbOf<Model, const Table&> fit_verb{{"odx_fit", declared_fit_options, {}}, fit};

}  // namespace odx
