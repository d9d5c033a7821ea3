// Genes are scaled but not centred, which would fill them in. A gene that is mostly filled already
// is centred, since its mean could otherwise take all of single precision's digits.
#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "core/data/predictors.h"
#include "core/parallel.h"

namespace omicsplan {
namespace {

class SparsePredictors : public Predictors {
 public:
  SparsePredictors(Input input, const Trait& trait)
      : Predictors(std::move(input), trait),
        position_(trait.rows()),
        fold_(trait.rows(), 0),
        starts_(genes() + 1, 0) {
    for (Index i = 0; i < trait.rows(); ++i) position_[trait.input_rows[i]] = static_cast<int>(i);
    for (const Split& split : splits)
      std::fill_n(fold_.begin() + split.held_begin, split.held_count, split.fold);
    for (Index gene = 0; gene < genes(); ++gene) {
      starts_[gene + 1] = starts_[gene] + (is_filled(gene) ? trait.rows() : given(gene));
    }
    memory_.resize(8 * starts_.back() + 48 * genes() * length(splits) * trait.links());
    entries_.resize(starts_.back());
    parallel_ranges(genes(), 64, [&](Index first, Index count) {
      for (Index gene = first; gene < first + count; ++gene) store(gene);
    });
    list_incomplete();
  }

  void products(const ConstBlock& values, Block out) const override {
    // Whole vectors spare the kernel its slow tail.
    MatrixF by_row = MatrixF::Zero(padded(values.cols()), values.rows());
    by_row.topRows(values.cols()) = values.transpose();
    parallel_ranges(genes(), 256, [&](Index first, Index count) {
      Combination<float> rows;
      VectorF sums(by_row.rows());
      for (Index gene = first; gene < first + count; ++gene) {
        rows.clear();
        for_entries(gene, [&](int row, float value) { rows.add(row, value); });
        rows.apply(by_row.data(), by_row.rows(), sums.setZero().data(), sums.size());
        out.row(gene) = sums.head(out.cols());
      }
    });
  }

  void times(const ConstBlock& weights, Block out) const override {
    parallel_for(weights.cols(), [&](Index k) {
      float* image = out.col(k).setZero().data();
      for (Index gene = 0; gene < genes(); ++gene) {
        for_entries(gene, [&](int row, float value) { image[row] += weights(gene, k) * value; });
      }
    });
  }

  Entries entries(Index gene) const override {
    return {entries_.data() + starts_[gene], entries_.data() + starts_[gene + 1]};
  }

 private:
  Index given(Index gene) const {
    return input_.sparse->starts[gene + 1] - input_.sparse->starts[gene];
  }
  bool is_filled(Index gene) const { return 2 * given(gene) > trait_.rows(); }

  template <class Visit>
  void for_entries(Index gene, Visit visit) const {
    for (const auto& [row, value] : entries(gene)) visit(row, value);
  }

  std::vector<std::pair<int, double>> read_entries(Index gene) const {
    std::vector<std::pair<int, double>> found;
    if (is_filled(gene)) {
      VectorD column(trait_.rows()), buffer;
      read_column(gene, column.data(), buffer);
      for (int row = 0; row < column.size(); ++row) found.emplace_back(row, column[row]);
    } else {
      input_.sparse->for_entries(gene, 0, trait_.rows(), [&](Index row, double value) {
        found.emplace_back(position_[row], value);
      });
    }
    return found;
  }

  void store(Index gene) {
    const VectorD& weights = trait_.weights;
    const auto found = read_entries(gene);
    const auto total = static_cast<double>(trait_.rows());
    double observed = total, zeros = total, sum = 0;
    for (const auto& [row, value] : found) {
      zeros -= weights[row];
      observed -= std::isnan(value) ? weights[row] : 0;
      sum += std::isnan(value) ? 0 : weights[row] * value;
    }
    const double mean = observed > 1e-9 ? sum / observed : 0;
    double squares = is_filled(gene) ? 0 : zeros * mean * mean;
    for (const auto& [row, value] : found)
      squares += std::isnan(value) ? 0 : weights[row] * std::pow(value - mean, 2);
    const double sd = std::sqrt(squares / total);
    moments[gene] = {mean, is_constant(mean, sd) ? 0 : sd};

    const double origin = is_filled(gene) ? mean : 0;
    std::vector<Sums> folds(splits.size());
    Entry* entry = entries_.data() + starts_[gene];
    for (const auto& [row, value] : found) {
      const double scaled = std::isnan(value) ? 0 : (value - origin) * moments[gene].inverse_sd();
      *entry++ = {row, static_cast<float>(scaled)};
      Sums& sums = folds[fold_[row]];
      sums.values += weights[row] * scaled;
      sums.squares += weights[row] * scaled * scaled;
      if (!std::isnan(value)) continue;
      sums.missing += weights[row];
      missing_[gene].push_back(row);
    }
    scale_splits(gene, folds);
  }

  const float* stored_column(Index gene, VectorF& buffer) const override {
    buffer.setZero(height());
    for_entries(gene, [&](int row, float value) { buffer[row] = value; });
    return buffer.data();
  }

  float stored_dot(Index gene, const float* values) const override {
    // Four sums, so that an addition need not wait for the one before.
    std::array<float, 4> sums{};
    const auto [first, last] = entries(gene);
    const Entry* at = first;
    for (; last - at >= 4; at += 4) {
      sums[0] += at[0].value * values[at[0].row];
      sums[1] += at[1].value * values[at[1].row];
      sums[2] += at[2].value * values[at[2].row];
      sums[3] += at[3].value * values[at[3].row];
    }
    for (; at < last; ++at) sums[0] += at->value * values[at->row];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
  }

  void add_stored(const Combination<float>& genes, float* out, Index first,
                  Index count) const override {
    for (Index k = 0; k < length(genes.which); ++k) {
      for_entries(genes.which[k], [&, weight = genes.weights[k]](int row, float value) {
        if (row >= first && row < first + count) out[row - first] += weight * value;
      });
    }
  }

  std::vector<int> position_;  // of each input row
  Indices fold_;               // at each position
  Indices starts_;
  std::vector<Entry> entries_;
};

}  // namespace

std::unique_ptr<Predictors> sparse_predictors(Input input, const Trait& trait) {
  return std::make_unique<SparsePredictors>(std::move(input), trait);
}

}  // namespace omicsplan
