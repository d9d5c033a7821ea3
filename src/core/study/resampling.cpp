#include <algorithm>
#include <cmath>
#include <utility>

#include "core/study/population.h"

namespace omicsplan {
namespace {

// Some rows of a sparse matrix.
struct SparseRows {
  SparseRows(const SparseView& all, const Indices& rows) {
    Indices position(all.rows, -1);
    for (Index i = 0; i < length(rows); ++i) position[rows[i]] = i;
    std::vector<std::pair<int, double>> entries;
    for (Index gene = 0; gene < all.columns; ++gene) {
      entries.clear();
      all.for_entries(gene, 0, all.rows, [&](Index row, double value) {
        if (position[row] >= 0) entries.emplace_back(static_cast<int>(position[row]), value);
      });
      std::sort(entries.begin(), entries.end(),
                [](const auto& a, const auto& b) { return a.first < b.first; });
      for (const auto& [row, value] : entries) {
        indices.push_back(row);
        values.push_back(value);
      }
      starts.push_back(static_cast<int>(indices.size()));
    }
    view = {length(rows), all.columns, starts.data(), indices.data(), values.data()};
  }

  std::vector<int> starts{0}, indices;
  std::vector<double> values;
  SparseView view{};
};

class DataPopulation : public Population {
 public:
  DataPopulation(Pilot pilot, Outcome outcome, VectorD factors)
      : Population(outcome, std::move(factors)), pilot_(std::move(pilot)) {}

  Sample training(const Draw& draw) const override {
    return take(draw_rows(pilot_.subjects, draw).first);
  }
  Sample test(const Draw& draw) const override {
    return take(draw_rows(pilot_.subjects, draw).second);
  }

  Projection projected_test(const Draw& draw, const MatrixD& weights,
                            const VectorD& means) const override {
    const Sample held = test(draw);
    Projection result = {MatrixD::Zero(held.y.rows(), weights.cols()), held.y};
    VectorD column(held.y.rows());
    for (Index gene = 0; gene < weights.rows(); ++gene) {
      if (weights.row(gene).isZero(0)) continue;
      held.input.columns.read(gene, column.data());
      column = column.array().isNaN().select(means[gene], column);
      result.links.noalias() += column * weights.row(gene);
    }
    return result;
  }

 private:
  Sample take(const Indices& rows) const {
    Sample drawn = {{}, MatrixD(length(rows), pilot_.y.cols()), Indices(rows.size(), 0)};
    drawn.weights.resize(pilot_.weights.size() > 0 ? length(rows) : 0);
    for (Index i = 0; i < length(rows); ++i) {
      drawn.y.row(i) = pilot_.y.row(rows[i]);
      if (drawn.weights.size() > 0) drawn.weights[i] = pilot_.weights[rows[i]];
      // A subject's rows come together.
      if (i > 0)
        drawn.subjects[i] =
            drawn.subjects[i - 1] +
            static_cast<Index>(pilot_.subjects[rows[i]] != pilot_.subjects[rows[i - 1]]);
    }
    if (pilot_.x.sparse) {
      const auto subset = std::make_shared<SparseRows>(*pilot_.x.sparse, rows);
      drawn.input = {columns_of(subset->view), subset->view};
      drawn.owner = subset;
      return drawn;
    }
    const Columns& all = pilot_.x.columns;
    drawn.input.columns = {length(rows), all.count, [&all, rows](Index gene, double* out) {
                             VectorD column(all.rows);
                             all.read(gene, column.data());
                             for (const Index row : rows) *out++ = column[row];
                           }};
    return drawn;
  }

  Pilot pilot_;
};

}  // namespace

std::pair<Indices, Indices> draw_rows(const Indices& subjects, const Draw& draw) {
  std::vector<Indices> rows_of(1 + *std::max_element(subjects.begin(), subjects.end()));
  for (Index row = 0; row < length(subjects); ++row) rows_of[subjects[row]].push_back(row);
  const Indices order = Random(draw.seed, {}).permutation(length(rows_of));
  std::pair<Indices, Indices> parts;
  for (Index k = 0; k < std::min(length(order), draw.training_rows + draw.test_rows); ++k) {
    Indices& part = k < draw.training_rows ? parts.first : parts.second;
    part.insert(part.end(), rows_of[order[k]].begin(), rows_of[order[k]].end());
  }
  return parts;
}

std::unique_ptr<Population> data_population(Pilot pilot, Outcome outcome, VectorD factors) {
  return std::make_unique<DataPopulation>(std::move(pilot), outcome, std::move(factors));
}

}  // namespace omicsplan
