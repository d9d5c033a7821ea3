#pragma once

#include "core/penalized/design.h"
#include "core/random.h"

namespace omicsplan {

// A fold from 0 up for each row, as equal in size as can be. Two classes are each spread evenly.
Indices draw_folds(const VectorD& y, Family family, Index count, Seed seed);

}  // namespace omicsplan
