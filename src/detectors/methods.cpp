#include "detectors/detector.hpp"

namespace odx {

extern const Method knn_method, lof_method, db_method;

std::vector<const Method*> all_methods() { return {&knn_method, &lof_method, &db_method}; }

}  // namespace odx
