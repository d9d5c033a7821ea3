#include "core/penalized/design.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/linalg/products.h"
#include "core/parallel.h"

namespace omicsplan {

Trait::Trait(const VectorD& values, Family family, const Indices& folds)
    : family(family), input_rows(values.size()), fold_starts{0}, y(values.size()) {
  std::iota(input_rows.begin(), input_rows.end(), 0);
  if (!folds.empty()) {
    std::stable_sort(input_rows.begin(), input_rows.end(),
                     [&](Index a, Index b) { return folds[a] < folds[b]; });
    for (Index i = 1; i < rows(); ++i) {
      if (folds[input_rows[i]] != folds[input_rows[i - 1]]) fold_starts.push_back(i);
    }
    fold_starts.push_back(rows());
  }
  for (Index i = 0; i < rows(); ++i) y[i] = values[input_rows[i]];
  if (family == Family::gaussian) {
    moments = standardize(y);
    if (moments.sd == 0) moments.sd = 1;
  }
}

Design::Design(Columns input, const Trait& trait) : Design(std::move(input), trait, false) {}

Design::Design(const MatrixF& sorted, const Trait& trait)
    : Design(columns_of(sorted), trait, true) {}

void Design::read_column(Index gene, double* out, VectorD& buffer) const {
  if (sorted_) {
    input_.read(gene, out);
    return;
  }
  buffer.resize(rows());
  input_.read(gene, buffer.data());
  for (const Index row : trait.input_rows) *out++ = buffer[row];
}

void Design::exact_column(Index gene, Eigen::Ref<VectorD> out) const {
  VectorD buffer;
  read_column(gene, out.data(), buffer);
  out = (out.array() - moments[gene].mean) * moments[gene].inverse_sd();
}

Design::Design(Columns input, const Trait& trait, bool sorted)
    : trait(trait), input_(std::move(input)), sorted_(sorted) {
  const Index genes = input_.count;
  // Each split has about a dozen numbers for each gene, here and in its solver.
  memory_.resize(4 * genes * (padded(rows()) + 12 * (trait.folds() + 1)));
  x = large_matrix<float>(padded(rows()), genes);
  moments.resize(genes);
  for (Index fold = 0; fold <= trait.folds(); ++fold) {
    const Index begin = trait.fold_starts[fold];
    const Index held = fold < trait.folds() ? trait.fold_starts[fold + 1] - begin : 0;
    splits.push_back({begin, held, rows() - held, VectorF(genes), VectorF(genes)});
  }
  splits.back().held_begin = rows();
  parallel_ranges(genes, 1 + 32768 / rows(), [&](Index first, Index count) {
    VectorD column(rows()), buffer;
    for (Index gene = first; gene < first + count; ++gene) {
      read_column(gene, column.data(), buffer);
      moments[gene] = standardize(column);
      x.col(gene).tail(x.rows() - rows()).setZero();
      x.col(gene).head(rows()) = column.cast<float>();
      scale_splits(gene, column);
    }
  });
}

void Design::scale_splits(Index gene, const VectorD& column) {
  const double total = column.sum();
  const double total_squares = column.squaredNorm();
  for (Split& split : splits) {
    const auto held = column.segment(split.held_begin, split.held_count);
    const double share = 1 / static_cast<double>(split.training_rows);
    const double mean = (total - held.sum()) * share;
    const double variance = (total_squares - held.squaredNorm()) * share - mean * mean;
    split.center[gene] = static_cast<float>(mean);
    // Below this the training rows differ by no more than single precision can tell.
    split.inverse_scale[gene] = variance > 1e-11 ? 1 / std::sqrt(static_cast<float>(variance)) : 0;
  }
}

VectorF gene_gradients(const Design& design, const Split& split, const Eigen::ArrayXf& residual) {
  VectorF gradients(design.genes());
  parallel_ranges(design.genes(), 1 + 262144 / design.rows(), [&](Index first, Index count) {
    for (Index gene = first; gene < first + count; ++gene) {
      gradients[gene] = split.inverse_scale[gene] *
                        kernels<float>().dot(&design.x(0, gene), residual.data(), residual.size());
    }
  });
  return gradients;
}

}  // namespace omicsplan
