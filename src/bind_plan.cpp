#include "bind.h"
#include "core/study/association.h"

using namespace omicsplan;
using Rcpp::Named;

// The first `genes` columns of `x`. `design` is from association_design() in R.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_associate(SEXP x, int genes, const Rcpp::List& design, const Rcpp::List& job) {
  Columns columns = view_columns(x);
  columns.count = genes;
  const AssociationDesign given = {
      to_indices(design["units"]),         to_indices(design["blocks"]),
      view_dense(design["basis"]),         view_dense(design["trait"]),
      to_vector(design["heritabilities"]), Rcpp::as<int>(design["shuffles"])};
  Association found;
  run_job(job, [&] { found = associate(columns, given); });
  return Rcpp::List::create(Named("correlations") = from_matrix(found.correlations),
                            Named("spectrum") = from_vector(found.spectrum),
                            Named("likelihood") = from_vector(found.likelihood),
                            Named("p_value") = found.p_value);
}
