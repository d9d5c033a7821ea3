// The curvature of a working set of sparse genes, which are never made dense.
#pragma once

#include "core/data/design.h"
#include "core/linalg/quadratic.h"

namespace omicsplan {

// For a loss whose curvature is a weight on each row. Centring would fill a gene in, so the image's
// weighted sum is kept beside it instead.
class SparseRoot : public Root {
 public:
  // The arguments must outlive it.
  SparseRoot(const Design& design, const Split& split, const Indices& genes,
             const Column<float>& weights);

  // Takes in the gene that is now in this slot, and returns its curvature.
  float load(Index slot);

  void clear() override;
  void add(Index slot, float weight) override;
  float dot(Index slot) const override;

 private:
  const Predictors& x_;
  const Split& split_;
  const Indices& genes_;
  const Column<float>& weights_;
  double total_weight_;
  std::vector<double> means_;  // of each slot's gene, by weight
  VectorF image_;              // times the weights
  double image_sum_ = 0;
};

}  // namespace omicsplan
