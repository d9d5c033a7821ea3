#pragma once

#include "core/family/family.h"

namespace omicsplan {

// A fold from 0 up for each row. `subjects` gives each row's from 0 up, or is empty if each row is
// its own. Folds have as equal numbers of subjects as can be, and spread each stratum evenly.
Indices draw_folds(const MatrixD& response, const FamilyKind& family, const Indices& subjects,
                   Index count, Seed seed);

}  // namespace omicsplan
