#include <utility>

#include "bind.h"
#include "core/parallel.h"
#include "core/screen/between_guides.h"
#include "core/screen/library_shift.h"
#include "core/screen/permutation.h"
#include "core/screen/summaries.h"
#include "core/study/planted.h"
#include "core/study/screen.h"

using namespace omicsplan;
using Rcpp::Named;

namespace {

// The slots of a sparse matrix with a column for each cell.
Rcpp::List from_counts(std::vector<CountBlock>& blocks, Index cells) {
  Index total = 0;
  for (const CountBlock& block : blocks) total += length(block.genes);
  Rcpp::IntegerVector starts(cells + 1), genes(Rcpp::no_init(total));
  Rcpp::NumericVector values(Rcpp::no_init(total));
  int* start = starts.begin();
  for (CountBlock& block : blocks) {
    std::copy(block.genes.begin(), block.genes.end(), genes.begin() + *start);
    std::copy(block.values.begin(), block.values.end(), values.begin() + *start);
    for (const int nonzeros : block.lengths) {
      start[1] = start[0] + nonzeros;
      ++start;
    }
    block = {};
  }
  return Rcpp::List::create(Named("p") = starts, Named("i") = genes, Named("x") = values);
}

}  // namespace

std::unique_ptr<Expression> omicsplan::to_expression(SEXP expression) {
  if (Rf_isMatrix(expression) == TRUE) return dense_expression(view_dense(expression));
  const Rcpp::List source(expression);
  const std::string type = source["type"];
  const Residual residual = type == "deviance"  ? Residual::deviance
                            : type == "pearson" ? Residual::pearson
                                                : Residual::none;
  return sparse_expression({view_sparse(source["matrix"]), source["genes_in_rows"],
                            to_indices(source["cells"]), to_indices(source["genes"]), residual,
                            to_vector(source["sizes"]), to_vector(source["shares"]),
                            view_dense(source["basis"]), view_dense(source["coefficients"])});
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_permutation_p_values(SEXP expression, SEXP guides, SEXP reference,
                                             SEXP differences, SEXP added_variances,
                                             const Rcpp::List& job) {
  const auto source = to_expression(expression);
  const Comparisons comparisons = {view_sparse(guides), to_indices(reference),
                                   view_dense(differences), view_dense(added_variances)};
  const Rcpp::NumericMatrix p_values = new_matrix(source->genes(), comparisons.guides.columns);
  auto out = edit_dense(p_values);
  run_job(job, [&] { permutation_p_values(*source, comparisons, out); });
  return p_values;
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector cpp_between_guide_variances(SEXP means, SEXP cells, SEXP shapes,
                                                const Rcpp::List& job) {
  const MatrixD guide_means = view_dense(means), prior_shapes = view_dense(shapes);
  const VectorD sizes = to_vector(cells);
  VectorD variances;
  run_job(job, [&] { variances = between_guide_variances(guide_means, sizes, prior_shapes); });
  return from_vector(variances);
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_library_shifts(const Rcpp::List& given, const Rcpp::List& job) {
  const LibraryChanges changes = {view_dense(given["effects"]), view_dense(given["errors"]),
                                  view_dense(given["own"]),     view_dense(given["other"]),
                                  to_vector(given["shares"]),   to_vector(given["roots"])};
  const Rcpp::NumericMatrix shifts = new_matrix(changes.effects.rows(), changes.effects.cols());
  auto out = edit_dense(shifts);
  run_job(job, [&] { library_shifts(changes, out); });
  return shifts;
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_group_sums(SEXP expression, SEXP groups, const Rcpp::List& job) {
  const auto source = to_expression(expression);
  const SparseView members = view_sparse(groups);
  GroupSums result;
  run_job(job, [&] { result = group_sums(*source, members); });
  return Rcpp::List::create(Named("origin") = from_vector(result.origin),
                            Named("sums") = from_matrix(result.sums),
                            Named("squares") = from_matrix(result.squares));
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_basis_products(SEXP expression, SEXP basis, const Rcpp::List& job) {
  const auto source = to_expression(expression);
  const MatrixView<double> columns = view_dense(basis);
  MatrixD result;
  run_job(job, [&] { result = basis_products(*source, columns); });
  return from_matrix(result);
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_dense_expression(SEXP expression, const Rcpp::List& job) {
  const auto source = to_expression(expression);
  const Rcpp::NumericMatrix out = new_matrix(source->cells(), source->genes());
  auto all = edit_dense(out);
  run_job(job, [&] {
    source->for_blocks(0, source->cells(), [&](Index first, MatrixD& block) {
      all.middleRows(first, block.rows()) = block;
    });
  });
  return out;
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_draw_screen(const Rcpp::List& model, int cells, double seed, const Rcpp::List& job) {
  const ScreenTruth truth = {
      view_dense(model["effects"]), view_dense(model["loadings"]),   model["density"],
      model["loading_sd"],          to_vector(model["noise_sd"]),    to_vector(model["guide_rate"]),
      model["exclusive"],           to_vector(model["mean_counts"]), model["count_scale"]};
  Screen screen;
  run_job(job, [&] { screen = draw_screen(truth, cells, to_seed(seed)); });
  const Rcpp::RObject y = screen.counts.empty()
                              ? Rcpp::RObject(from_genes(screen.expression, model["genes"]))
                              : Rcpp::RObject(from_counts(screen.counts, cells));
  return Rcpp::List::create(Named("y") = y, Named("guides") = from_matrix(screen.guides),
                            Named("factors") = from_matrix(screen.factors),
                            Named("loadings") = from_matrix(screen.loadings));
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_plant_counts(const Rcpp::List& given, double seed, const Rcpp::List& job) {
  const Planting planting = {view_sparse(given["pilot"]),  to_indices(given["sources"]),
                             view_sparse(given["guides"]), view_dense(given["folds"]),
                             to_vector(given["shares"]),   given["depth"]};
  std::vector<CountBlock> counts;
  run_job(job, [&] { counts = plant_counts(planting, to_seed(seed)); });
  return from_counts(counts, length(planting.sources));
}
