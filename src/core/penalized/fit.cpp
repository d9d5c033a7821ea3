#include "core/penalized/fit.h"

#include <utility>

#include "core/parallel.h"

namespace omicsplan {

void Path::spell_out(Index position) {
  Solution& solution = solutions[position];
  const Index links = solution.intercepts.size();
  if (basis.size() == 0 || !solution.which.empty()) return;
  auto own = coordinates.middleCols(position * links, links);
  const MatrixF values = basis * own;
  solution =
      Solution::of(Eigen::Map<const VectorF>(values.data(), values.size()), solution.intercepts);
  own.setZero();
}

void span(Path& path, MatrixF weights, const GeneMap& map) {
  const Index size = std::min(weights.rows(), weights.cols());
  path.coordinates = MatrixF::Identity(size, size);
  if (weights.rows() == size) std::swap(weights, path.coordinates);
  path.basis = map(weights);
}

void unscale_genes(const Design& design, Path& path) {
  const std::vector<Moments>& moments = design.x->moments;
  const Index links = design.trait.links();
  for (Solution& solution : path.solutions) {
    for (Index k = 0; k < length(solution.which); ++k) {
      const Moments& own = moments[design.gene_of(solution.which[k])];
      solution.weights[k] *= own.inverse_sd();
      solution.intercepts[design.link_of(solution.which[k])] -= solution.weights[k] * own.mean;
    }
  }
  if (path.basis.size() == 0) return;
  VectorF inverse_sds(design.genes());
  VectorD means(design.genes()), shifts(path.basis.cols());
  for (Index gene = 0; gene < design.genes(); ++gene) {
    inverse_sds[gene] = static_cast<float>(moments[gene].inverse_sd());
    means[gene] = moments[gene].mean;
  }
  parallel_ranges(shifts.size(), 1 + 65536 / design.genes(), [&](Index first, Index count) {
    for (Index k = first; k < first + count; ++k) {
      path.basis.col(k).array() *= inverse_sds.array();
      shifts[k] = path.basis.col(k).cast<double>().dot(means);
    }
  });
  const VectorD moved = path.coordinates.cast<double>().transpose() * shifts;
  for (Index position = 0; position < length(path.solutions); ++position)
    path.solutions[position].intercepts -= moved.segment(position * links, links);
}

}  // namespace omicsplan
