#include "detectors/detector.hpp"

namespace odx {

extern const Method auto_method, knn_method, lof_method, db_method, gmm_method, copod_method,
    ecod_method, iforest_method, autoencoder_method;

std::vector<const Method*> all_methods() {
  return {&auto_method,  &knn_method,  &lof_method,     &db_method,         &gmm_method,
          &copod_method, &ecod_method, &iforest_method, &autoencoder_method};
}

}  // namespace odx
