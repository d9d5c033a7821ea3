// One regression problem. A variable is one gene in one link, numbered gene + genes * link.
#pragma once

#include "core/data/predictors.h"

namespace omicsplan {

class Design {
 public:
  // `factors` multiply each gene's penalty; 0 is unpenalised, infinity leaves the gene out, and
  // none means 1 for all.
  Design(Input input, const Trait& trait, const VectorD& factors);

  Index rows() const { return trait.rows(); }
  Index genes() const { return x->genes(); }
  Index variables() const { return genes() * trait.links(); }
  const std::vector<Split>& splits() const { return x->splits; }
  const Split& whole() const { return x->splits.back(); }

  // One link is by far the commonest, and dividing is slow.
  Index link_of(Index variable) const { return variable < genes() ? 0 : variable / genes(); }
  Index gene_of(Index variable) const { return variable - genes() * link_of(variable); }

  const Trait& trait;
  std::unique_ptr<Predictors> x;
  VectorF factors;
  Indices unpenalised, excluded;  // genes
};

// Minus the gradient of each of a split's standardised variables.
VectorF gradients(const Design& design, const Split& split, const Table<float>& residual);

}  // namespace omicsplan
