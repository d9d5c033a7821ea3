#include "bind.h"
#include "core/covariance/root.h"
#include "core/linalg/products.h"
#include "core/linalg/sparse_cholesky.h"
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
  return Rcpp::List::create(
      Named("diagonal") = from_vector(network.precision.diagonal),
      Named("from") = pluck(edges, &Edge::from), Named("to") = pluck(edges, &Edge::to),
      Named("value") = pluck(edges, &Edge::value), Named("rho") = network.rho,
      Named("optimality") = network.residual, Named("converged") = network.converged());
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
Rcpp::List cpp_fit_network(SEXP x, const Rcpp::List& settings, const Rcpp::List& job) {
  const Columns columns = view_columns(x);
  const NetworkOptions options = {
      settings["rhos"],        Rcpp::as<int>(settings["reweightings"]), settings["gamma"],
      settings["by_held_out"], Rcpp::as<int>(settings["splits"]),       to_seed(settings["seed"])};
  NetworkFit fit;
  run_job(job, [&] { fit = fit_network(columns, options); });
  const Rcpp::List held_out =
      Rcpp::List::create(Named("rho") = pluck(fit.held_out, &HeldOutPoint::rho),
                         Named("edges") = pluck(fit.held_out, &HeldOutPoint::edges),
                         Named("gain") = pluck(fit.held_out, &HeldOutPoint::gain));
  const Rcpp::List path =
      Rcpp::List::create(Named("rho") = pluck(fit.path, &PathPoint::rho),
                         Named("edges") = pluck(fit.path, &PathPoint::edges),
                         Named("ebic") = pluck(fit.path, &PathPoint::ebic),
                         Named("optimality") = pluck(fit.path, &PathPoint::residual));
  return Rcpp::List::create(
      Named("path") = path, Named("held_out") = held_out, Named("stability") = fit.stability,
      Named("too_dense") = fit.too_dense, Named("cut_short") = fit.cut_short,
      Named("plain") = from_network(fit.plain), Named("reweighted") = from_network(fit.reweighted),
      Named("objectives") = fit.objectives, Named("gene_sd") = pluck(fit.moments, &Moments::sd));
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

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_dense_covariance(const Rcpp::List& covariance, const Rcpp::List& job) {
  const auto sigma = to_covariance(covariance, job);
  MatrixD root;
  run_job(job, [&] { root = sigma->to_latent(MatrixD::Identity(sigma->genes(), sigma->genes())); });
  const Rcpp::NumericMatrix dense = new_matrix(root.cols(), root.cols());
  auto out = edit_dense(dense);
  run_job(job, [&] {
    add_lower_outer(out.setZero(), root.transpose());
    mirror_lower(out);
  });
  return dense;
}

// The side of the dense core of a precision matrix's Cholesky factor, and the entries of its head.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_factor_size(SEXP precision, const Rcpp::List& job) {
  const SparseSymmetric matrix = to_symmetric(precision);
  double core = 0, head = 0;
  run_job(job, [&] {
    const Elimination pattern = cholesky_pattern(matrix);
    core = static_cast<double>(pattern.core());
    head = static_cast<double>(pattern.parents.size());
  });
  return Rcpp::List::create(Named("core") = core, Named("head") = head);
}

// [[Rcpp::export(rng = false)]]
double cpp_asymmetry(SEXP matrix) { return asymmetry(view_dense(matrix)); }

// An upper triangular R such that R'R is `matrix`, or its Gram matrix if `of_gram`, with the first
// of `jitters` that makes it positive definite. NULL if none does.
// [[Rcpp::export(rng = false)]]
SEXP cpp_root(SEXP matrix, bool of_gram, const std::vector<double>& jitters,
              const Rcpp::List& job) {
  const MatrixView<double> view = view_dense(matrix);
  const Rcpp::NumericMatrix root = new_matrix(view.cols(), view.cols());
  auto out = edit_dense(root);
  bool definite = false;
  run_job(job, [&] {
    definite = std::any_of(jitters.begin(), jitters.end(), [&](double jitter) {
      return (of_gram ? gram_root : covariance_root)(view, jitter, out);
    });
  });
  if (!definite) return R_NilValue;
  return root;
}
