// Factors are not known in advance, but they span the leading components. So what moves the
// components' means for no reason is allowed to every factor.
#include "core/gsfa/nuisance.h"

#include <algorithm>
#include <cmath>

#include "core/screen/between_guides.h"

namespace omicsplan {
namespace {

// Cells by components, each of unit variance.
MatrixF component_scores(const ScreenData& data, const MatrixF& directions) {
  MatrixF map = MatrixF::Zero(data.terms() + data.genes(), directions.cols());
  map.bottomRows(data.genes()) = directions;
  MatrixF scores = data.apply(map);
  for (Index k = 0; k < scores.cols(); ++k) {
    const double square = scores.col(k).cast<double>().cwiseAbs2().mean();
    if (square > 0) scores.col(k) /= static_cast<float>(std::sqrt(square));
  }
  return scores;
}

MatrixD rows_of(const MatrixF& scores, const SparseView& design, Index term) {
  MatrixD own(design.starts[term + 1] - design.starts[term], scores.cols());
  Index row = 0;
  design.for_entries(term, 0, scores.rows(),
                     [&](Index cell, double) { own.row(row++) = scores.row(cell).cast<double>(); });
  return own;
}

// A mean that one outlying cell has moved shows as a large variance along that mean.
double outlier_variance(const MatrixD& scores) {
  if (scores.rows() < 2) return 0;
  const auto cells = static_cast<double>(scores.rows());
  const VectorD along = scores * scores.colwise().mean().normalized().transpose();
  const double variance = (along.array() - along.mean()).square().sum() / (cells - 1);
  return std::max(variance - 1, 0.0) / cells;
}

double largest_between_controls(const MatrixF& scores, const SparseView& design,
                                const NuisanceInput& input, Index group) {
  MatrixD means(scores.cols(), design.columns);
  VectorD cells(design.columns), squares = VectorD::Zero(scores.cols());
  Index count = 0;
  for (Index term = 0; term < design.columns; ++term) {
    if (input.roles[term] != Role::control || input.groups[term] != group) continue;
    const MatrixD own = rows_of(scores, design, term);
    means.col(count) = own.colwise().mean();
    squares += (own.rowwise() - means.col(count).transpose()).colwise().squaredNorm();
    cells[count++] = static_cast<double>(own.rows());
  }
  if (count < 2 || !(squares.minCoeff() > 0)) return 0;
  const VectorD within = squares / (cells.head(count).sum() - static_cast<double>(count));
  const MatrixD scaled = within.cwiseSqrt().cwiseInverse().asDiagonal() * means.leftCols(count);
  return between_guide_variances(scaled, cells.head(count), VectorD::Ones(scores.cols()))
      .cwiseProduct(within)
      .maxCoeff();
}

}  // namespace

VectorD drift_variances(const NuisanceInput& input, const ScreenData& data,
                        const MatrixF& directions) {
  const MatrixF scores = component_scores(data, directions);
  VectorD between(1 + *std::max_element(input.groups.begin(), input.groups.end()));
  for (Index group = 0; group < between.size(); ++group) {
    between[group] = largest_between_controls(scores, data.design(), input, group);
  }
  VectorD variances = VectorD::Zero(data.terms());
  for (Index term = 0; term < data.terms(); ++term) {
    if (input.roles[term] == Role::free) continue;
    variances[term] = outlier_variance(rows_of(scores, data.design(), term)) +
                      input.guide_weights[term] * between[input.groups[term]];
  }
  return variances;
}

Nuisance standardise_nuisance(const NuisanceInput& input, const ScreenData& data,
                              const VectorD& drift_variances) {
  Nuisance nuisance = {input.roles, MatrixF(data.genes(), data.terms()),
                       MatrixF(data.genes(), data.terms()), drift_variances};
  for (Index j = 0; j < data.genes(); ++j) {
    const double unit = 1 / data.sds[j];
    nuisance.means.row(j) = (input.means.row(data.kept[j]) * unit).cast<float>();
    nuisance.variances.row(j) = (input.variances.row(data.kept[j]) * unit * unit).cast<float>();
  }
  constexpr float unconstrained = 100;
  for (Index term = 0; term < data.terms(); ++term) {
    if (input.roles[term] == Role::free) nuisance.variances.col(term).setConstant(unconstrained);
  }
  return nuisance;
}

}  // namespace omicsplan
