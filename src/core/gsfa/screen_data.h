// What the sampler needs of a screen.
//
// The posterior of everything but the factors depends on D = [G Y] only through D'D and the number
// of cells. So when cells outnumber columns, any square root of D'D stands in for D.
#pragma once

#include "core/linalg/products.h"
#include "core/screen/expression.h"

namespace omicsplan {

enum class Route { automatic, direct, cross_product };

struct GeneScale {
  Indices kept;        // the genes that are not constant
  VectorD means, sds;  // of those
};

class ScreenData : public GeneScale {
 public:
  // `design` is G, with its columns of ones. Both it and `expression` must outlive the result.
  ScreenData(const Expression& expression, const SparseView& design, bool standardise, Route route);
  // Without a root, for drawing the guides' effects alone.
  ScreenData(const Expression& expression, const SparseView& design, GeneScale scale);

  Index cells() const { return expression_.cells(); }
  Index terms() const { return design_.columns; }
  Index genes() const { return length(kept); }
  const GeneScale& scale() const { return *this; }
  const SparseView& design() const { return design_; }
  auto y() const { return root.rightCols(genes()); }

  // D times `map`, for the real cells.
  MatrixF apply(const MatrixF& map) const;

  MatrixF root;
  MatrixD design_gram;
  std::vector<Combination<float>> overlaps;  // for each term, minus G'G off its diagonal
  MatrixF term_sums;                         // Y'G
  VectorF sums_of_squares;

 private:
  void find_moments();
  void find_overlaps();
  void fill(Index first, const MatrixD& block, Eigen::Ref<MatrixF> rows) const;
  void read(Index first, Eigen::Ref<MatrixF> rows) const;
  MatrixF cross_product_root() const;

  const Expression& expression_;
  SparseView design_;
};

}  // namespace omicsplan
