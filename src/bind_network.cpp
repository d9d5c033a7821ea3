#include "bind.h"
#include "core/linalg/cholesky.h"
#include "core/linalg/products.h"
#include "core/network/network.h"

using namespace omicsplan;
using Rcpp::Named;

namespace {

// From one triangle of a symmetric Matrix.
SparseSymmetric to_symmetric(SEXP matrix) {
  const SparseView view = view_sparse(matrix);
  SparseSymmetric result = {VectorD::Zero(view.columns), {}};
  for (Index j = 0; j < view.columns; ++j) {
    view.for_entries(j, 0, view.rows, [&](Index i, double value) {
      if (i == j) {
        result.diagonal[j] = value;
      } else {
        result.edges.push_back({i, j, value});
      }
    });
  }
  return result;
}

Rcpp::List from_network(const Network& network) {
  const std::vector<Edge>& edges = network.precision.edges;
  return Rcpp::List::create(Named("diagonal") = from_vector(network.precision.diagonal),
                            Named("from") = pluck(edges, &Edge::from),
                            Named("to") = pluck(edges, &Edge::to),
                            Named("value") = pluck(edges, &Edge::value), Named("rho") = network.rho,
                            Named("optimality") = network.residual);
}

}  // namespace

std::unique_ptr<Covariance> omicsplan::to_covariance(const Rcpp::List& covariance,
                                                     const Rcpp::List& job) {
  const std::string form = covariance["form"];
  if (form == "factor") {
    return factor_covariance(view_dense(covariance["loadings"]), to_vector(covariance["own_sd"]));
  }
  if (form == "blocks") {
    return block_covariance(to_indices(covariance["blocks"]), covariance["correlation"]);
  }
  // Factoring a large network takes seconds, which an interrupt should not have to wait for.
  const SparseSymmetric precision = to_symmetric(covariance["precision"]);
  const VectorD scale = to_vector(covariance["scale"]);
  std::unique_ptr<Covariance> result;
  run_job(job, [&] { result = precision_covariance(precision, scale); });
  return result;
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_fit_network(SEXP x, const std::vector<double>& rhos, int reweightings, double gamma,
                           const Rcpp::List& job) {
  const Columns columns = view_columns(x);
  NetworkFit fit;
  run_job(job, [&] { fit = fit_network(columns, {rhos, reweightings, gamma}); });
  const Rcpp::List path =
      Rcpp::List::create(Named("rho") = pluck(fit.path, &PathPoint::rho),
                         Named("edges") = pluck(fit.path, &PathPoint::edges),
                         Named("ebic") = pluck(fit.path, &PathPoint::ebic),
                         Named("optimality") = pluck(fit.path, &PathPoint::residual));
  return Rcpp::List::create(Named("path") = path, Named("plain") = from_network(fit.plain),
                            Named("reweighted") = from_network(fit.reweighted),
                            Named("objectives") = fit.objectives,
                            Named("gene_sd") = pluck(fit.moments, &Moments::sd));
}

// The matrix B' Sigma B.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_covariance_of(const Rcpp::List& covariance, SEXP weights,
                                      const Rcpp::List& job) {
  const auto sigma = to_covariance(covariance, job);
  const MatrixD b = view_dense(weights);
  MatrixD result;
  run_job(job, [&] { result = gram(sigma->to_latent(b)); });
  return from_matrix(result);
}

// The matrix Sigma B.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_covariance_times(const Rcpp::List& covariance, SEXP weights,
                                         const Rcpp::List& job) {
  const auto sigma = to_covariance(covariance, job);
  const MatrixD b = view_dense(weights);
  MatrixF result;
  run_job(job, [&] { result = sigma->times(b); });
  return from_matrix(result);
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector cpp_variances(const Rcpp::List& covariance, const Rcpp::List& job) {
  const auto sigma = to_covariance(covariance, job);
  VectorD result;
  run_job(job, [&] { result = sigma->variances(); });
  return from_vector(result);
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_spectrum(const Rcpp::List& covariance, int count, const Rcpp::List& job) {
  const auto sigma = to_covariance(covariance, job);
  Eigenpairs pairs;
  run_job(job, [&] { pairs = sigma->spectrum(count); });
  return Rcpp::List::create(Named("values") = from_vector(pairs.values),
                            Named("vectors") = from_matrix(pairs.vectors));
}

// An upper triangular R such that R'R is `matrix`, or its Gram matrix if `of_gram`, with `jitter`
// added to the diagonal. NULL if that is not positive definite.
// [[Rcpp::export(rng = false)]]
SEXP cpp_root(SEXP matrix, bool of_gram, double jitter, const Rcpp::List& job) {
  const MatrixView<double> view = view_dense(matrix);
  MatrixD lower;
  bool definite = false;
  run_job(job, [&] {
    lower = of_gram ? gram(view) : MatrixD(view);
    lower.diagonal().array() += jitter;
    definite = factor_cholesky(lower);
  });
  if (!definite) return R_NilValue;
  return from_matrix(lower.transpose());
}
