#include "bind.h"
#include "core/study/association.h"

using namespace omicsplan;
using Rcpp::Named;

// The first `genes` columns of `x`.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_associate(SEXP x, int genes, SEXP rows, SEXP basis, SEXP trait,
                         const Rcpp::List& job) {
  Columns columns = view_columns(x);
  columns.count = genes;
  const Indices used = to_indices(rows);
  const MatrixD known = view_dense(basis), numbers = view_dense(trait);
  Association found;
  run_job(job, [&] { found = associate(columns, used, known, numbers); });
  return Rcpp::List::create(Named("correlations") = from_matrix(found.correlations),
                            Named("spectrum") = from_vector(found.spectrum),
                            Named("coordinates") = from_matrix(found.coordinates));
}
