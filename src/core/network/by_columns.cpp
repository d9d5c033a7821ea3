// The pace of the sweeps over a block's columns, and when they stop.
#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "core/linalg/sparse_cholesky.h"
#include "core/network/column_sweeps.h"

namespace omicsplan {
namespace {

constexpr int most_sweeps = 500;
constexpr int patience = 12;

class Convergence {
 public:
  explicit Convergence(Index genes) : stretch_(genes > large_block ? 1.6F : 1.5F) {}

  // Over-relaxation halves the number of sweeps, but is safe only once the steps are short.
  Pace pace() const {
    const double scale = std::min(change_, 0.1);
    const double tolerance = std::max(0.02 * scale, 2e-7);
    return {tolerance, 15 * tolerance, change_ < 0.03 && stalled_ < patience / 2 ? stretch_ : 1};
  }

  void add(double change) {
    // Under this, rounding hides changes that go on shrinking at about the same rate.
    constexpr double rounding = 1e-5, rate = 0.7;
    change_ = std::max(change, pace().tolerance);
    level = change_ > rounding ? change_ : std::min(rate * level, change_);
    stalled_ = change_ < least_ ? 0 : stalled_ + 1;
    least_ = std::min(least_, change_);
    ++sweeps;
  }

  bool exhausted() const {
    return sweeps == most_sweeps || stalled_ == patience || !std::isfinite(change_);
  }

  int sweeps = 0;
  double level = 1;  // the last change, less rounding

 private:
  float stretch_;
  double change_ = 0.1, least_ = 1;
  int stalled_ = 0;
};

bool has_hub(const std::vector<GeneLasso>& lassos) {
  return std::any_of(lassos.begin(), lassos.end(),
                     [](const GeneLasso& lasso) { return length(lasso.others) > hub_degree; });
}

// Of the residual to the last change, as measured on correlated genes. It only sets when the first
// check is made.
double usual_ratio(const Block& block, const std::vector<GeneLasso>& lassos) {
  double ends = 0;
  for (const GeneLasso& lasso : lassos) ends += static_cast<double>(lasso.others.size());
  const bool is_reweighted = block.half.minCoeff() < block.half.maxCoeff();
  const double with_hubs = 5 + ends / 2500;
  return is_reweighted ? with_hubs : std::min(2 + std::pow(ends / 65000, 3), with_hubs);
}

}  // namespace

BlockFit solve_by_columns(const Block& block, const SparseSymmetric& start) {
  auto sweeps = std::make_unique<ColumnSweeps>(block, start);
  Convergence convergence(block.size());
  bool rough = block.effort.settled > 0 && block.size() > block.effort.exact_up_to;
  double goal = network_tolerance;
  for (;;) {
    convergence.add(sweeps->sweep(convergence.pace()));
    if (convergence.sweeps == 2 && has_hub(sweeps->lassos())) {
      const SparseSymmetric sketch = precision_of(sweeps->lassos());
      if (pattern_is_cheaper(sketch)) {
        sweeps.reset();
        return solve_on_pattern(block, sketch);
      }
    }
    const double enough =
        rough ? block.effort.settled
              : std::min(goal, network_tolerance / usual_ratio(block, sweeps->lassos()));
    if (convergence.level > enough && !convergence.exhausted()) continue;
    if (rough && !block.effort.needs_determinant)
      return {precision_of(sweeps->lassos()), 0, convergence.level, false};
    sweeps->suspend();
    SparseSymmetric precision = precision_of(sweeps->lassos());
    if (std::exchange(rough, false)) {
      const SparseCholesky factor(precision);
      if (factor.definite)
        return {std::move(precision), factor.log_determinant, convergence.level, false};
    }
    BlockFit fit = certify(block, std::move(precision));
    if (fit.residual <= network_tolerance || convergence.exhausted()) return fit;
    goal = convergence.level * std::max(0.5 * network_tolerance / fit.residual, 0.01);
  }
}

}  // namespace omicsplan
