// From what is known of a screen's guides beforehand to the nuisance terms of the model.
#pragma once

#include "core/gsfa/model.h"
#include "core/gsfa/screen_data.h"

namespace omicsplan {

// In the input's units, and for all of its genes.
struct NuisanceInput {
  std::vector<Role> roles;
  Indices groups;         // of each term; control guides are compared within a group
  VectorD guide_weights;  // the variance of a term's mean over that between single guides
  MatrixView<double> means, variances;
};

// `directions` are the genes' leading components.
VectorD drift_variances(const NuisanceInput& input, const ScreenData& data,
                        const MatrixF& directions);

Nuisance standardise_nuisance(const NuisanceInput& input, const ScreenData& data,
                              const VectorD& drift_variances);

}  // namespace omicsplan
