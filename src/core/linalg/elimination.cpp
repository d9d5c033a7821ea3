#include "core/linalg/elimination.h"

#include <algorithm>
#include <numeric>

#include "core/eigen_modules.h"
#include "core/linalg/products.h"
#include "core/parallel.h"

namespace omicsplan {
namespace {

Indices minimum_degree_order(Index size, const std::vector<Edge>& edges) {
  std::vector<Eigen::Triplet<float>> entries;
  entries.reserve(edges.size() + size);
  for (int j = 0; j < size; ++j) entries.emplace_back(j, j, 1.0F);
  for (const Edge& edge : edges) entries.emplace_back(edge.from, edge.to, 1.0F);
  Eigen::SparseMatrix<float> matrix(size, size);
  matrix.setFromTriplets(entries.begin(), entries.end());
  Eigen::PermutationMatrix<Eigen::Dynamic> order;
  Eigen::AMDOrdering<int>()(matrix, order);
  return {order.indices().data(), order.indices().data() + size};
}

Indices inverse_of(const Indices& order) {
  Indices position(order.size());
  for (Index i = 0; i < length(order); ++i) position[order[i]] = i;
  return position;
}

// Calls visit(row, column) for each entry of the factor below the diagonal in the columns before
// `end`, row by row, and returns each column's first parent (Liu 1990).
template <class Visit>
Indices walk_factor(const std::vector<Edge>& edges, const Indices& position, Index end,
                    Visit visit) {
  const Index size = length(position);
  std::vector<Indices> earlier(size);
  for (const Edge& edge : edges) {
    const auto [low, high] = std::minmax(position[edge.from], position[edge.to]);
    earlier[high].push_back(low);
  }
  Indices first_parent(size, size), seen(size, -1);
  for (Index row = 0; row < size; ++row) {
    for (Index column : earlier[row]) {
      for (; column < std::min(row, end) && seen[column] != row; column = first_parent[column]) {
        first_parent[column] = std::min(first_parent[column], row);
        seen[column] = row;
        visit(row, column);
      }
    }
  }
  return first_parent;
}

}  // namespace

Elimination::Elimination(Index size, const std::vector<Edge>& edges,
                         const std::function<double(double)>& head_cost) {
  const Indices first_order = minimum_degree_order(size, edges);
  Indices counts(size, 0);
  const Indices first_parent = walk_factor(edges, inverse_of(first_order), size,
                                           [&](Index, Index column) { ++counts[column]; });

  // Sorting by the longest column at or below each keeps parents after children, and so the fill.
  Indices longest = counts;
  for (Index j = 0; j < size; ++j) {
    if (first_parent[j] < size)
      longest[first_parent[j]] = std::max(longest[first_parent[j]], longest[j]);
  }
  Indices sorted(size);
  std::iota(sorted.begin(), sorted.end(), 0);
  std::stable_sort(sorted.begin(), sorted.end(),
                   [&](Index a, Index b) { return longest[a] < longest[b]; });

  const auto cube = [](Index side) { return std::pow(static_cast<double>(side), 3); };
  cost = cube(size);
  double so_far = 0;
  starts = {0};
  for (Index j = 0; j < size; ++j) {
    order.push_back(first_order[sorted[j]]);
    starts.push_back(starts.back() + counts[sorted[j]]);
    so_far += head_cost(static_cast<double>(counts[sorted[j]]));
    if (so_far + cube(size - j - 1) < cost) {
      cost = so_far + cube(size - j - 1);
      head = j + 1;
    }
  }
  position = inverse_of(order);
  starts.resize(head + 1);
  parents.resize(starts.back());
  Indices next = starts;
  walk_factor(edges, position, head,
              [&](Index row, Index column) { parents[next[column]++] = row; });
}

// A column of the head is its parents' columns times its slopes. Blocks of columns are filled from
// the last up, and mirrored as they go, since earlier columns read them as rows.
void complete_covariance(const Elimination& pattern, const Regressions& regressions, MatrixF& w) {
  constexpr Index block = 64;
  const Index size = pattern.size();
  const VectorF slopes = regressions.slopes.cast<float>();
  const auto fill = [&](Index j, Index top, Index rows) {
    w.col(j).segment(top, rows).setZero();
    kernels<float>().add_columns(w.data() + top, size, pattern.parents_of(j),
                                 slopes.data() + pattern.starts[j], pattern.parent_count(j),
                                 w.col(j).data() + top, rows);
  };
  for (Index end = pattern.head; end > 0; end -= block) {
    const Index begin = std::max<Index>(0, end - block);
    parallel_ranges(size - end, 512, [&](Index first, Index rows) {
      for (Index j = end - 1; j >= begin; --j) fill(j, end + first, rows);
      w.block(begin, end + first, end - begin, rows) =
          w.block(end + first, begin, rows, end - begin).transpose();
    });
    for (Index j = end - 1; j >= begin; --j) {
      fill(j, j + 1, end - j - 1);
      w.row(j).segment(j + 1, end - j - 1) = w.col(j).segment(j + 1, end - j - 1).transpose();
      double variance = regressions.variances[j];
      for (Index e = pattern.starts[j]; e < pattern.starts[j + 1]; ++e) {
        variance += regressions.slopes[e] * w(pattern.parents[e], j);
      }
      w(j, j) = static_cast<float>(variance);
    }
  }
}

// The recurrence of Takahashi, Fagan and Chin (1973), which stays inside the pattern.
VectorD marginal_variances(const Elimination& pattern, const Regressions& regressions,
                           const MatrixD& core_covariance) {
  VectorD variances(pattern.size());
  variances.tail(pattern.core()) = core_covariance.diagonal();
  VectorD covariances = VectorD::Zero(length(pattern.parents));
  for (Index j = pattern.head - 1; j >= 0; --j) {
    const Index* parents = pattern.parents_of(j);
    const auto slopes = regressions.slopes.segment(pattern.starts[j], pattern.parent_count(j));
    auto own = covariances.segment(pattern.starts[j], pattern.parent_count(j));
    for (Index a = 0; a < own.size(); ++a) own[a] = variances[parents[a]] * slopes[a];
    pattern.for_parent_pairs(j, [&](Index a, Index b, Index entry) {
      const double between = parents[a] < pattern.head ? covariances[entry]
                                                       : core_covariance(parents[b] - pattern.head,
                                                                         parents[a] - pattern.head);
      own[a] += between * slopes[b];
      own[b] += between * slopes[a];
    });
    variances[j] = regressions.variances[j] + own.dot(slopes);
  }
  return variances;
}

}  // namespace omicsplan
