// Principal components of the standardised, penalised genes of one training set.
#pragma once

#include "core/data/design.h"
#include "core/linalg/symmetric_eigen.h"

namespace omicsplan {

// Some genes of a split, standardised on it.
void copy_genes(const Design& design, const Split& split, const Indices& genes,
                Eigen::Ref<MatrixF> out);

class Components {
 public:
  Components(const Design& design, const Split& split);

  // The fewest components that explain this share of the variance. Eigenvalues under `floor` of the
  // largest are left out as rounding.
  Index count_for(double share, double floor = 1e-6) const;
  // How many stand above the eigenvalues that independent genes would give.
  Index count_above_noise() const;

  // Computes the leading components, which the two functions below describe.
  void keep(Index count);

  // Of every row, held out or not.
  MatrixF scores() const;
  // Each column of `weights`, which weighs the components, as weights on the genes.
  MatrixF on_genes(const MatrixF& weights) const;

 private:
  const MatrixF& genes() const { return rescaled_.size() > 0 ? rescaled_ : *design_.x->dense(); }
  // The decomposition is of the smaller of the two Gram matrices.
  bool by_rows() const { return split_.training_rows <= design_.genes(); }
  MatrixF smaller_gram() const;

  const Design& design_;
  const Split& split_;
  MatrixF rescaled_;  // with held-out rows moved to the end; empty if the design's own will do
  SymmetricEigen eigen_;
  MatrixF vectors_;
  VectorF singular_values_;
};

}  // namespace omicsplan
