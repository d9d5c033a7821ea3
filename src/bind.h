// What every binding shares: conversions between R and the core, and running a job.
#pragma once

#include <Rcpp.h>

#include <functional>

#include "core/covariance/covariance.h"
#include "core/linalg/sparse_view.h"
#include "core/linalg/standardize.h"
#include "core/random.h"
#include "core/screen/expression.h"

namespace omicsplan {

// Runs `work`, which must not touch R, on other threads. Meanwhile R's thread calls job$tick with
// the progress, and an interrupt or error there cancels the work. Work that outgrows job$budget is
// refused through it.
void run_job(const Rcpp::List& job, const std::function<void()>& work);

// Views stay valid as long as the R object does, and never copy.
MatrixView<double> view_dense(SEXP matrix);
SparseView view_sparse(SEXP matrix);
Columns view_columns(SEXP dense_or_sparse);

VectorD to_vector(SEXP numbers);
// From R's numbering to the core's.
Indices to_indices(SEXP positions);
Seed to_seed(double seed);
std::unique_ptr<Covariance> to_covariance(const Rcpp::List& covariance, const Rcpp::List& job);

// A dense matrix, or the list that sparse_source() makes in R.
std::unique_ptr<Expression> to_expression(SEXP expression);

// An uninitialised matrix of R's, and a view through which any thread may fill it.
Rcpp::NumericMatrix new_matrix(Index rows, Index columns);
Eigen::Map<MatrixD> edit_dense(SEXP matrix);

template <class Values>
Rcpp::NumericVector from_vector(const Values& values) {
  Rcpp::NumericVector out(Rcpp::no_init(values.size()));
  Eigen::Map<VectorD>(out.begin(), values.size()) = values.template cast<double>();
  return out;
}

template <class Values>
Rcpp::NumericMatrix from_matrix(const Values& values) {
  Rcpp::NumericMatrix out = new_matrix(values.rows(), values.cols());
  edit_dense(out) = values.template cast<double>();
  return out;
}

// Naming the columns afterwards, in R, would copy the matrix.
Rcpp::NumericMatrix from_genes(const MatrixF& values, SEXP genes);

Rcpp::IntegerVector from_indices(const Indices& indices);

// One field of each item, as a numeric vector.
template <class Item, class Field>
Rcpp::NumericVector pluck(const std::vector<Item>& items, Field Item::*field) {
  Rcpp::NumericVector out(Rcpp::no_init(length(items)));
  for (Index i = 0; i < length(items); ++i) out[i] = static_cast<double>(items[i].*field);
  return out;
}

}  // namespace omicsplan
