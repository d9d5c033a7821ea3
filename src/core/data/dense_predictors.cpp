#include <cmath>
#include <utility>

#include "core/data/predictors.h"
#include "core/parallel.h"

namespace omicsplan {
namespace {

class DensePredictors : public Predictors {
 public:
  DensePredictors(Input input, const Trait& trait) : Predictors(std::move(input), trait) {
    // Each split has about a dozen numbers for each gene, here and in its solver.
    memory_.resize(4 * genes() * (height() + 12 * length(splits) * trait.links()));
    x_ = large_matrix<float>(height(), genes());
    parallel_ranges(genes(), 1 + 32768 / trait.rows(), [&](Index first, Index count) {
      VectorD column(trait.rows()), buffer;
      std::vector<Sums> folds(std::max<Index>(trait.folds(), 1));
      for (Index gene = first; gene < first + count; ++gene) {
        read_column(gene, column.data(), buffer);
        store(gene, column, folds);
      }
    });
    list_incomplete();
  }

  const MatrixF* dense() const override { return &x_; }

  void products(const ConstBlock& values, Block out) const override {
    set_product(out, x_.transpose(), values);
  }
  void times(const ConstBlock& weights, Block out) const override { set_product(out, x_, weights); }

 private:
  void store(Index gene, VectorD& column, std::vector<Sums>& folds) {
    const VectorD& weights = trait_.weights;
    std::vector<int>& missing = missing_[gene];
    const auto total = static_cast<double>(column.size());
    double sum = column.dot(weights), observed = total;
    if (std::isnan(sum)) {
      for (Index row = 0; row < column.size(); ++row) {
        if (!std::isnan(column[row])) continue;
        missing.push_back(static_cast<int>(row));
        observed -= weights[row];
        column[row] = 0;
      }
      sum = column.dot(weights);
    }
    const double mean = observed > 1e-9 ? sum / observed : 0;
    column.array() -= mean;
    for (const int row : missing) column[row] = 0;
    const double sd = std::sqrt(column.cwiseAbs2().dot(weights) / total);
    moments[gene] = {mean, is_constant(mean, sd) ? 0 : sd};
    column *= moments[gene].inverse_sd();
    x_.col(gene).tail(height() - column.size()).setZero();
    x_.col(gene).head(column.size()) = column.cast<float>();

    auto next_missing = missing.begin();
    for (Index fold = 0; fold < length(folds); ++fold) {
      const Split& split = splits[fold];
      const Index begin = trait_.folds() > 0 ? split.held_begin : 0;
      const Index count = trait_.folds() > 0 ? split.held_count : column.size();
      const auto values = column.segment(begin, count);
      const auto own = weights.segment(begin, count);
      folds[fold] = {0, values.dot(own), values.cwiseAbs2().dot(own)};
      for (; next_missing != missing.end() && *next_missing < begin + count; ++next_missing) {
        folds[fold].missing += weights[*next_missing];
      }
    }
    scale_splits(gene, folds);
  }

  const float* stored_column(Index gene, VectorF& /*buffer*/) const override {
    return &x_(0, gene);
  }

  float stored_dot(Index gene, const float* values) const override {
    return kernels<float>().dot(&x_(0, gene), values, x_.rows());
  }

  void add_stored(const Combination<float>& genes, float* out, Index first,
                  Index count) const override {
    genes.apply(x_.data() + first, x_.rows(), out, count);
  }

  MatrixF x_;
};

}  // namespace

std::unique_ptr<Predictors> dense_predictors(Input input, const Trait& trait) {
  return std::make_unique<DensePredictors>(std::move(input), trait);
}

}  // namespace omicsplan
