// Every built-in regression method behind one entry point.
#pragma once

#include <string>

#include "core/pcr/pcr.h"

namespace omicsplan {

struct RegressionMethod {
  std::string variant;  // plain, relaxed, adaptive, components or pcr
  PenalizedOptions penalized;
  PcrOptions pcr;
};

// In the units of the data that the design was made from.
LinearFit fit_regression(const Design& design, const RegressionMethod& method);

}  // namespace omicsplan
