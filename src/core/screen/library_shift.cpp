// The genes that clearly changed are left out of the library, and the rest's change in share is
// turned into residuals. A guide that changes no gene clearly has no shift.
#include "core/screen/library_shift.h"

#include <algorithm>
#include <boost/math/distributions/normal.hpp>
#include <numeric>

#include "core/parallel.h"

namespace omicsplan {
namespace {

using Eigen::ArrayXd;

constexpr double clear_size = 4;  // in standard errors

// The largest changes may have moved all the others, so at first at most half the library is out.
double first_cutoff(const ArrayXd& sizes, const VectorD& shares) {
  Indices ranked(sizes.size());
  std::iota(ranked.begin(), ranked.end(), 0);
  std::stable_sort(ranked.begin(), ranked.end(),
                   [&](Index a, Index b) { return sizes[a] > sizes[b]; });
  double out = 0;
  for (const Index gene : ranked) {
    out += shares[gene];
    if (out > 0.5 && gene != ranked[0]) return std::max(sizes[gene], clear_size);
  }
  return clear_size;
}

// The more genes change, the more do so unclearly, so the cutoff falls to that of an FDR of 0.2.
double next_cutoff(double cutoff, double share_clear) {
  const double of_rate =
      share_clear > 0 ? -quantile(boost::math::normal(), 0.1 * share_clear) : clear_size;
  return std::max(cutoff / 2, std::min(of_rate, clear_size));
}

ArrayXd guide_shift(const LibraryChanges& changes, Index guide) {
  const auto shares = changes.shares.array();
  const ArrayXd effects = changes.effects.col(guide), errors = changes.errors.col(guide);
  const ArrayXd slopes = changes.other.col(guide).array() *
                         (shares / (1 - shares).max(1e-12)).sqrt() * changes.roots[guide];
  double cutoff = first_cutoff(effects.abs() / errors.max(1e-300), changes.shares);
  double change = 0;
  // Three rounds settle it when most genes are unchanged. When they are not, nothing can.
  for (int round = 0; round < 3; ++round) {
    const ArrayXd clear = ((effects - change * slopes).abs() > cutoff * errors).cast<double>();
    cutoff = next_cutoff(cutoff, clear.mean());
    const double own = 1 - (shares * clear * changes.own.col(guide).array()).sum();
    const double other = 1 - (shares * clear * changes.other.col(guide).array()).sum();
    // If nearly all of the library changed, what is left is no anchor.
    change = std::min(own, other) > 0.1 ? own / other - 1 : 0;
  }
  return change * slopes;
}

}  // namespace

void library_shifts(const LibraryChanges& changes, Eigen::Ref<MatrixD> shifts) {
  parallel_for(shifts.cols(),
               [&](Index guide) { shifts.col(guide) = guide_shift(changes, guide); });
}

}  // namespace omicsplan
