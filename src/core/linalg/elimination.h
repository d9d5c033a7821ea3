// The pattern of a sparse symmetric matrix's Cholesky factor. Gene networks fill in completely
// among their best connected genes, so the factor is a sparse head followed by a dense core.
#pragma once

#include <functional>

#include "core/types.h"

namespace omicsplan {

// One of a symmetric pair of entries off the diagonal.
struct Edge {
  Index from, to;
  double value;
};

struct SparseSymmetric {
  VectorD diagonal;
  std::vector<Edge> edges;

  Index size() const { return diagonal.size(); }
};

// Variables are known here by their position in the order of elimination. The later neighbours of
// one in the head are its parents, and any two of its parents are an entry of the pattern too.
class Elimination {
 public:
  // `head_cost` is the work on a head column with that many parents, in the same units as the cube
  // of the core's size. The boundary between the two is put where the total is least.
  Elimination(Index size, const std::vector<Edge>& edges,
              const std::function<double(double)>& head_cost);

  Index size() const { return length(order); }
  Index core() const { return size() - head; }
  Index parent_count(Index j) const { return starts[j + 1] - starts[j]; }
  const Index* parents_of(Index j) const { return parents.data() + starts[j]; }

  // Entries below the diagonal are numbered by column: the head's, then all of the core's.
  Index entries() const { return core_start(core()); }
  Index core_start(Index column) const {
    return length(parents) + column * (2 * core() - column - 1) / 2;
  }
  // Calls visit(a, b, entry) for each pair a < b of indices into the parents of j.
  template <class Visit>
  void for_parent_pairs(Index j, Visit visit) const;

  Indices order;     // the variable at each position
  Indices position;  // of each variable
  Index head = 0;
  Indices starts, parents;
  double cost = 0;
};

template <class Visit>
void Elimination::for_parent_pairs(Index j, Visit visit) const {
  const Index* own = parents_of(j);
  const Index count = parent_count(j);
  for (Index a = 0; a < count; ++a) {
    if (own[a] >= head) {
      const Index base = core_start(own[a] - head) - own[a] - 1;
      for (Index b = a + 1; b < count; ++b) visit(a, b, base + own[b]);
      continue;
    }
    Index entry = starts[own[a]];
    for (Index b = a + 1; b < count; ++b) {
      while (parents[entry] != own[b]) ++entry;
      visit(a, b, entry);
    }
  }
}

// The regression of each variable of the head on its parents. With the covariance of the core, they
// make a Gaussian distribution.
struct Regressions {
  VectorD slopes;     // by entry
  VectorD variances;  // of the residuals
};

// Fills in the whole covariance matrix, by position, around the core's in its last corner.
void complete_covariance(const Elimination& pattern, const Regressions& regressions, MatrixF& w);

// Its diagonal, without forming the rest.
VectorD marginal_variances(const Elimination& pattern, const Regressions& regressions,
                           const MatrixD& core_covariance);

}  // namespace omicsplan
