#include <map>

#include "bind.h"
#include "core/discovery/log_counts.h"
#include "core/discovery/power.h"

using namespace omicsplan;
using Rcpp::Named;

namespace {

GeneBins to_bins(const Rcpp::List& bins) {
  return {to_vector(bins["level"]), to_vector(bins["variance"]), to_vector(bins["trend"]),
          to_vector(bins["weight"])};
}

// A table's rows, which any thread may read.
class Rows {
 public:
  explicit Rows(const Rcpp::List& table) {
    const std::vector<std::string> names = table.names();
    for (const std::string& name : names) columns_[name] = to_vector(table[name]);
  }

  Index count() const { return columns_.begin()->second.size(); }
  double at(const std::string& name, Index row) const { return columns_.at(name)[row]; }

  GeneTest test(Index row) const {
    return {at("information", row), at("freedom", row), at("columns", row), at("genes", row),
            at("fdr", row)};
  }

  Conditions conditions(Index row) const {
    return {at("log_fold", row),  at("changed", row),        at("second_share", row),
            at("luck", row),      at("cell_variances", row), at("is_counted", row) > 0,
            at("log_depth", row), at("depth_spread", row)};
  }

 private:
  std::map<std::string, VectorD> columns_;
};

// The `share` of genes called in each study, and each change's `power` by study.
Rcpp::List calls_of(const Rows& studies, Index count, const std::function<Changes(Index)>& changes,
                    const Rcpp::List& job) {
  VectorD shares(studies.count());
  MatrixD power(count, studies.count());
  run_job(job, [&] {
    parallel_for(studies.count(), [&](Index row) {
      const Calls calls = expected_calls(changes(row), studies.test(row));
      shares[row] = calls.share;
      power.col(row) = calls.power;
    });
  });
  return Rcpp::List::create(Named("share") = from_vector(shares),
                            Named("power") = from_matrix(power));
}

}  // namespace

// With a `depth_spread` the values are logs of counts, and a level is the log of a rate.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_fit_genes(SEXP x, SEXP basis, SEXP trait, SEXP depth_spread, const Rcpp::List& job) {
  const Columns columns = view_columns(x);
  const MatrixD known = view_dense(basis), numbers = view_dense(trait);
  const VectorD spread = to_vector(depth_spread);
  GeneFits fits;
  run_job(job, [&] {
    fits = fit_genes(columns, known, numbers);
    parallel_ranges(spread.size() * fits.level.size(), 512, [&](Index first, Index count) {
      for (Index gene = first; gene < first + count; ++gene) {
        if (!std::isnan(fits.level[gene]))
          fits.level[gene] = log_rate_for(fits.level[gene], spread[0]);
      }
    });
  });
  return Rcpp::List::create(
      Named("level") = from_vector(fits.level), Named("statistic") = from_vector(fits.statistic),
      Named("variance") = from_vector(fits.variance), Named("trend") = from_vector(fits.trend),
      Named("prior_freedom") = fits.prior_freedom,
      Named("sample_variances") = from_vector(fits.sample_variances));
}

// With a `side` of 0 the genes are not merged.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_bin_genes(const Rcpp::List& genes, double freedom, int points, int side) {
  const GeneFits fits = {to_vector(genes["level"]), {}, to_vector(genes["variance"]),
                         to_vector(genes["trend"]), 0,  {}};
  GeneBins bins = spread_genes(fits, freedom, points);
  if (side > 0) bins = merge_genes(bins, side);
  return Rcpp::List::create(
      Named("level") = from_vector(bins.level), Named("variance") = from_vector(bins.variance),
      Named("trend") = from_vector(bins.trend), Named("weight") = from_vector(bins.weight));
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_stated_calls(const Rcpp::List& bins, double prior_freedom, const Rcpp::List& studies,
                            const Rcpp::List& job) {
  const GeneBins genes = to_bins(bins);
  const Rows rows(studies);
  const auto changes = [&](Index row) {
    return stated_changes(genes, prior_freedom, rows.conditions(row));
  };
  return calls_of(rows, 2 * genes.level.size(), changes, job);
}

// `effects` are in standard deviations, and each study has its own column of their `weights`.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_estimated_calls(SEXP effects, SEXP weights, double prior_freedom,
                               const Rcpp::List& studies, const Rcpp::List& job) {
  const VectorD sizes = to_vector(effects), ones = VectorD::Ones(sizes.size());
  const MatrixView<double> shares = view_dense(weights);
  const auto changes = [&](Index row) {
    return Changes{sizes, ones, ones, shares.col(row), prior_freedom};
  };
  return calls_of(Rows(studies), sizes.size(), changes, job);
}

// The mean log of the changes' effects in standard deviations, in each study.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector cpp_log_sensitivity(const Rcpp::List& bins, const Rcpp::List& studies) {
  const GeneBins genes = to_bins(bins);
  const Rows rows(studies);
  VectorD result(rows.count());
  for (Index row = 0; row < rows.count(); ++row) {
    const Changes changes = stated_changes(genes, 1, rows.conditions(row));
    const VectorD logs = ((changes.effect.array() + 1e-9) / changes.variance.array().sqrt()).log();
    result[row] = changes.weight.dot(logs) / changes.weight.sum();
  }
  return from_vector(result);
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_log_counts(const std::vector<double>& log_rates, double spread) {
  std::vector<LogCount> counts;
  counts.reserve(log_rates.size());
  for (const double log_rate : log_rates) counts.push_back(log_count(log_rate, spread));
  return Rcpp::List::create(Named("variance") = pluck(counts, &LogCount::variance),
                            Named("slope") = pluck(counts, &LogCount::slope));
}
