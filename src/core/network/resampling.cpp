#include "core/network/resampling.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <unordered_map>

#include "core/parallel.h"

namespace omicsplan {
namespace {

// Some rows of some genes.
Columns part_of(const Columns& x, const Indices& rows, const Indices& genes) {
  return {length(rows), length(genes), [&](Index j, double* out) {
            VectorD column(x.rows);
            x.read(genes[j], column.data());
            for (Index i = 0; i < length(rows); ++i) out[i] = column[rows[i]];
          }};
}

MatrixF standardised_part(const Columns& x, const Indices& rows, const Indices& genes) {
  std::vector<Moments> moments;
  return standardized<float>(part_of(x, rows, genes), moments);
}

// The rows whose place in `order` is, or is not, that of one of `parts`.
Indices rows_of(const Indices& order, Index parts, Index part, bool inside) {
  Indices rows;
  for (Index k = 0; k < length(order); ++k) {
    if ((k % parts == part) == inside) rows.push_back(order[k]);
  }
  return rows;
}

Indices all_of(Index count) {
  Indices all(count);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

// Small fits share the threads. A large one has them all, and the memory to itself.
void for_fits(Index count, Index genes, const std::function<void(Index)>& task) {
  parallel_ranges(count, genes > large_block ? count : 1, [&](Index first, Index size) {
    for (Index k = first; k < first + size; ++k) task(k);
  });
}

// Moves `plain` to the penalty, and returns its reweighting.
Network rough_fit(const MatrixF& s, double rho, Index reweightings, const Effort& effort,
                  SparseSymmetric& plain) {
  Network network = solve_network(s, rho, VectorD::Ones(s.cols()), plain, effort);
  plain = network.precision;
  for (Index step = 0; step < reweightings; ++step) {
    Network next = solve_network(s, rho, hub_weights(network), network.precision, effort);
    if (!(next.residual <= effort.settled)) break;
    network = std::move(next);
  }
  return network;
}

// tr(S O) - tr(S), for S the mean cross-product of `rows`.
double excess_trace(const SparseSymmetric& precision, const MatrixF& rows) {
  double sum = rows.colwise().squaredNorm().cast<double>().dot(
      (precision.diagonal.array() - 1).matrix().transpose());
  for (const auto& [from, to, value] : precision.edges)
    sum += 2 * value * rows.col(from).dot(rows.col(to));
  return sum / static_cast<double>(rows.rows());
}

class Fold {
 public:
  Fold(const MatrixF& whole, const Indices& order, Index folds, Index fold)
      : training_(standardised_part(columns_of(whole), rows_of(order, folds, fold, false),
                                    all_of(whole.cols()))),
        plain_(no_edges(whole.cols())) {
    const Indices rows = rows_of(order, folds, fold, true);
    held_out_.resize(length(rows), whole.cols());
    for (Index i = 0; i < length(rows); ++i) held_out_.row(i) = whole.row(rows[i]);
  }

  HeldOutPoint score(double rho, Index reweightings) {
    const Reservation memory(4 * training_.cols() * training_.cols());
    const Network fit = rough_fit(correlations(training_), rho, reweightings, {0.03}, plain_);
    const double gain = std::isfinite(fit.residual)
                            ? fit.log_determinant - excess_trace(fit.precision, held_out_)
                            : -std::numeric_limits<double>::infinity();
    double squares = 0;
    for (const Edge& edge : fit.precision.edges) squares += edge.value * edge.value;
    const auto genes = static_cast<double>(training_.cols());
    return {rho, static_cast<double>(fit.precision.edges.size()), gain / genes,
            4 * squares / static_cast<double>(held_out_.rows()) / (genes * genes)};
  }

 private:
  MatrixF training_, held_out_;
  SparseSymmetric plain_;
};

const HeldOutPoint& best_of(const std::vector<HeldOutPoint>& path) {
  return *std::max_element(path.begin(), path.end(),
                           [](const auto& a, const auto& b) { return a.gain < b.gain; });
}

}  // namespace

std::vector<HeldOutPoint> held_out_path(const Resampling& resampling) {
  const Columns& x = resampling.x;
  // The best penalty hardly moves with more genes than this.
  Indices genes = Random(resampling.seed, {0}).permutation(x.count);
  genes.resize(std::min(x.count, large_block));
  std::sort(genes.begin(), genes.end());
  const MatrixF whole = standardised_part(x, all_of(x.rows), genes);
  const Indices order = Random(resampling.seed, {1}).permutation(x.rows);
  // The gain is a mean over genes, so with many of them two folds measure it well.
  const Index count = std::min<Index>(x.rows, 6), scored = length(genes) > 500 ? 2 : count;
  std::vector<Fold> folds;
  for (Index fold = 0; fold < scored; ++fold) folds.emplace_back(whole, order, count, fold);

  // Until chance correlations enter, a weak network may still lie ahead.
  const double chance = std::sqrt(2 * std::log(length(genes)) / static_cast<double>(x.rows));
  const double largest = length(genes) < x.count ? 1 : largest_correlation(correlations(whole));
  std::vector<HeldOutPoint> path = {{largest + 1e-4, 0, 0}};
  while (path.back().rho > 0.0125) {
    std::vector<HeldOutPoint> scores(scored);
    HeldOutPoint mean = {0.8 * path.back().rho, 0, 0};
    parallel_for(scored,
                 [&](Index k) { scores[k] = folds[k].score(mean.rho, resampling.reweightings); });
    for (const HeldOutPoint& score : scores) {
      mean.edges += score.edges / static_cast<double>(scored);
      mean.gain += score.gain / static_cast<double>(scored);
      mean.noise += score.noise / static_cast<double>(scored * scored);
    }
    const bool levelled = !(mean.gain > 1.025 * best_of(path).gain);
    path.push_back(mean);
    if (length(path) <= 10) resampling.progress.advance();
    if (levelled && (mean.rho < chance || mean.edges > static_cast<double>(genes.size()))) break;
  }
  return path;
}

double sparsest_of_the_best(const std::vector<HeldOutPoint>& path) {
  // Each fold is fitted to the others, so every pair of folds counts twice in the variance.
  const auto is_clear = [](const HeldOutPoint& point) {
    return point.gain > 2 * std::sqrt(2 * point.noise);
  };
  if (std::none_of(path.begin(), path.end(), is_clear)) return path.front().rho;
  const double enough = 0.975 * best_of(path).gain;
  const auto past = std::find_if(path.begin(), path.end(),
                                 [&](const auto& point) { return point.gain >= enough; });
  if (past == path.begin() || !std::isfinite(past[-1].gain)) return past->rho;
  const double share = (enough - past[-1].gain) / (past->gain - past[-1].gain);
  return past[-1].rho * std::pow(past->rho / past[-1].rho, share);
}

std::vector<double> edge_stability(const Resampling& resampling, const Network& plain,
                                   const Network& network, Index splits) {
  const Columns& x = resampling.x;
  const std::vector<Edge>& edges = network.precision.edges;
  const auto key = [&](const Edge& edge) {
    const auto [from, to] = std::minmax(edge.from, edge.to);
    return 2 * (from * x.count + to) + static_cast<Index>(edge.value > 0);
  };
  std::unordered_map<Index, Index> places;
  for (Index e = 0; e < length(edges); ++e) places[key(edges[e])] = e;
  // Chance correlations are larger in half of the samples, and the penalty follows them.
  const double rho = std::sqrt(2) * network.rho;
  std::vector<std::atomic<int>> found(edges.size());
  for_fits(edges.empty() ? 0 : splits, x.count, [&](Index split) {
    const Indices order = Random(resampling.seed, {2, split}).permutation(x.rows);
    const Reservation memory(4 * x.count * x.count);
    std::vector<bool> seen(edges.size());
    for (const bool first : {true, false}) {
      const MatrixF s =
          correlations(standardised_part(x, rows_of(order, 2, 0, first), all_of(x.count)));
      SparseSymmetric start = plain.precision;
      const Network fit = rough_fit(s, rho, resampling.reweightings, {0.06, 0, false}, start);
      for (const Edge& edge : fit.precision.edges) {
        const auto place = places.find(key(edge));
        if (place == places.end()) continue;
        if (seen[place->second]) ++found[place->second];
        seen[place->second] = true;
      }
    }
    resampling.progress.advance();
  });
  std::vector<double> shares;
  shares.reserve(found.size());
  for (const auto& count : found) shares.push_back(count / static_cast<double>(splits));
  return shares;
}

}  // namespace omicsplan
