// Principal components of the standardised genes of one training set.
#pragma once

#include "core/linalg/eigenpairs.h"
#include "core/penalized/design.h"

namespace omicsplan {

class Components {
 public:
  Components(const Design& design, const Split& split);

  // The fewest components that explain this share of the variance.
  Index count_for(double share) const;
  // How many stand above the eigenvalues that independent genes would give.
  Index count_above_noise() const;

  // Of every row, held out or not.
  MatrixF scores(Index count) const;
  // Each column of `weights`, which weighs the leading components, as weights on the genes.
  MatrixF on_genes(const MatrixF& weights) const;

 private:
  const MatrixF& genes() const { return rescaled_.size() > 0 ? rescaled_ : design_.x; }
  // The decomposition is of the smaller of the two Gram matrices.
  bool by_rows() const { return split_.training_rows <= design_.genes(); }
  VectorF inverse_singular_values(Index count) const;

  const Design& design_;
  const Split& split_;
  MatrixF rescaled_;  // a fold's genes, with its held-out rows moved to the end
  MatrixF held_products_;
  Eigenpairs eigen_;
};

}  // namespace omicsplan
