#include "core/data/design.h"

#include <cmath>
#include <utility>

#include "core/parallel.h"

namespace omicsplan {
namespace {

// Past a quarter full, a dense matrix is no larger than twice the sparse one, and far faster.
std::unique_ptr<Predictors> store(Input input, const Trait& trait) {
  const auto& sparse = input.sparse;
  const bool stays_sparse =
      sparse && 4 * Index{sparse->starts[sparse->columns]} < sparse->rows * sparse->columns;
  return (stays_sparse ? sparse_predictors : dense_predictors)(std::move(input), trait);
}

}  // namespace

Design::Design(Input input, const Trait& trait, const VectorD& factors)
    : trait(trait), x(store(std::move(input), trait)), factors(VectorF::Ones(genes())) {
  for (Index gene = 0; gene < factors.size(); ++gene) {
    if (std::isinf(factors[gene])) {
      // The solvers already pass over a constant gene.
      for (Split& split : x->splits) split.inverse_scale[gene] = 0;
      excluded.push_back(gene);
      continue;
    }
    this->factors[gene] = static_cast<float>(factors[gene]);
    if (factors[gene] == 0) unpenalised.push_back(gene);
  }
}

VectorF gradients(const Design& design, const Split& split, const Table<float>& residual) {
  VectorF result(design.variables());
  parallel_ranges(result.size(), 1 + 262144 / design.rows(), [&](Index first, Index count) {
    for (Index variable = first; variable < first + count; ++variable) {
      const Index gene = design.gene_of(variable);
      result[variable] = split.inverse_scale[gene] *
                         design.x->dot(gene, split, &residual(0, design.link_of(variable)));
    }
  });
  return result;
}

}  // namespace omicsplan
