#pragma once

#include <algorithm>

#include "core/types.h"

namespace omicsplan {

// A compressed sparse column matrix that someone else owns.
struct SparseView {
  Index rows, columns;
  const int* starts;
  const int* indices;
  const double* values;

  // Calls visit(row, value) for the entries of one column whose rows are in [first, end).
  template <class Visit>
  void for_entries(Index column, Index first, Index end, Visit visit) const {
    const int* stop = indices + starts[column + 1];
    for (const int* at = std::lower_bound(indices + starts[column], stop, first);
         at != stop && *at < end; ++at) {
      visit(*at, values[at - indices]);
    }
  }
};

}  // namespace omicsplan
