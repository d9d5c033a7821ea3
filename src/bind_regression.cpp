#include <utility>

#include "bind.h"
#include "core/data/folds.h"
#include "core/data/library_sizes.h"
#include "core/parallel.h"
#include "core/study/replicate.h"

using namespace omicsplan;
using Rcpp::Named;

namespace {

Input to_input(SEXP x) {
  if (Rf_isMatrix(x) == TRUE) return {view_columns(x)};
  return {view_columns(x), view_sparse(x)};
}

// From the list that core_trait() makes in R.
Outcome to_outcome(const Rcpp::List& trait) {
  return {find_family(trait["family"]), Rcpp::as<int>(trait["links"])};
}

RegressionMethod to_method(const Rcpp::List& method, bool keeps_path) {
  RegressionMethod result;
  result.variant = Rcpp::as<std::string>(method["variant"]);
  result.penalized.keeps_path = keeps_path;
  result.penalized.whole_path = method.containsElementNamed("whole_path");
  if (result.variant == "pcr") {
    result.pcr = {method["variance"], Rcpp::as<std::string>(method["pca"]) == "per_fold"};
  } else {
    result.penalized.alphas = Rcpp::as<std::vector<double>>(method["alpha"]);
    result.penalized.lambdas = Rcpp::as<std::vector<double>>(method["lambda"]);
  }
  return result;
}

Rcpp::List from_candidates(const std::vector<Candidate>& candidates) {
  return Rcpp::List::create(Named("alpha") = pluck(candidates, &Candidate::alpha),
                            Named("lambda") = pluck(candidates, &Candidate::lambda),
                            Named("cv_error") = pluck(candidates, &Candidate::error),
                            Named("cv_se") = pluck(candidates, &Candidate::standard_error),
                            Named("nonzero") = pluck(candidates, &Candidate::nonzero),
                            Named("relaxation") = pluck(candidates, &Candidate::relaxation));
}

// A solution of every variable in order needs no list of them.
Rcpp::List from_path(const Path& path, Index variables) {
  Rcpp::List solutions(length(path.solutions));
  for (Index position = 0; position < solutions.size(); ++position) {
    const Solution& solution = path.solutions[position];
    const bool is_whole = length(solution.which) == variables &&
                          std::is_sorted(solution.which.begin(), solution.which.end());
    solutions[position] = Rcpp::List::create(
        Named("intercepts") = from_vector(solution.intercepts), Named("values") = solution.weights,
        Named("which") = is_whole ? Rcpp::RObject(Rcpp::wrap(true))
                                  : Rcpp::RObject(from_indices(solution.which)));
  }
  // R has no single precision, and doubling the basis would take as long as a small fit.
  Rcpp::RawVector basis(Rcpp::no_init(path.basis.size() * Index{sizeof(float)}));
  std::copy_n(reinterpret_cast<const Rbyte*>(path.basis.data()), basis.size(), basis.begin());
  return Rcpp::List::create(Named("lambda") = path.lambdas, Named("solutions") = solutions,
                            Named("basis") = basis,
                            Named("coordinates") = from_matrix(path.coordinates),
                            Named("min") = static_cast<int>(path.best + 1),
                            Named("1se") = static_cast<int>(path.simplest + 1));
}

Rcpp::List from_replicate(const Replicate& replicate, Index links) {
  if (!replicate.error.empty()) return Rcpp::List::create(Named("error") = replicate.error);
  Rcpp::List fits(length(replicate.converged));
  for (Index k = 0; k < fits.size(); ++k) {
    fits[k] = Rcpp::List::create(
        Named("coefficients") = from_matrix(replicate.coefficients.middleCols(k * links, links)),
        Named("link") = from_matrix(replicate.test_links.middleCols(k * links, links)),
        Named("held_out") = from_matrix(replicate.held_out.middleCols(k * links, links)),
        Named("converged") = static_cast<bool>(replicate.converged[k]));
  }
  return Rcpp::List::create(Named("fits") = fits, Named("gene_sd") = from_vector(replicate.gene_sd),
                            Named("y") = from_matrix(replicate.y),
                            Named("test_y") = from_matrix(replicate.test_y));
}

Draw to_draw(double seed, const Rcpp::List& sizes) {
  return {to_seed(seed), Rcpp::as<int>(sizes["n"]), Rcpp::as<int>(sizes["test_rows"])};
}

Truth to_truth(const Rcpp::List& model, const Rcpp::List& trait) {
  return {to_outcome(trait),        to_vector(trait["settings"]),
          to_vector(model["beta"]), model["intercept"],
          model["sigma"],           model["unequal_variance"],
          model["nonlinearity"],    model["measurement_error"],
          model["test_shift"]};
}

// Naming the columns afterwards, in R, would copy the matrix.
Rcpp::NumericMatrix from_sample(const Sample& sample, SEXP genes) {
  const Columns& x = sample.input.columns;
  Rcpp::NumericMatrix out = new_matrix(x.rows, x.count);
  for (Index gene = 0; gene < x.count; ++gene) x.read(gene, out.begin() + gene * x.rows);
  if (x.count > 0) out.attr("dimnames") = Rcpp::List::create(R_NilValue, genes);
  return out;
}

}  // namespace

// [[Rcpp::export(rng = false)]]
Rcpp::IntegerVector cpp_draw_folds(const Rcpp::List& trait, int count, double seed) {
  return from_indices(draw_folds(view_dense(trait["y"]), to_outcome(trait).family,
                                 to_indices(trait["subjects"]), count, to_seed(seed)));
}

// Without a `reference`, it is made from `x`.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_library_ratios(SEXP x, SEXP genes, SEXP reference, const Rcpp::List& job) {
  const Columns columns = view_columns(x);
  const Indices used = to_indices(genes);
  VectorF profile = to_vector(reference).cast<float>();
  VectorD ratios;
  run_job(job, [&] {
    const MatrixF logs = logs_by_sample(columns, used);
    if (profile.size() == 0) profile = reference_profile(logs);
    ratios = library_ratios(logs, profile);
  });
  return Rcpp::List::create(Named("ratios") = from_vector(ratios),
                            Named("reference") = from_vector(profile));
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_fit_regression(SEXP x, const Rcpp::List& trait, SEXP factors, SEXP folds,
                              const Rcpp::List& method, bool keeps_path, const Rcpp::List& job) {
  const Outcome outcome = to_outcome(trait);
  Response response = {view_dense(trait["y"]), to_vector(trait["weights"]), outcome.links};
  if (Rf_isNull(trait["offset"]) == FALSE) response.offsets = view_dense(trait["offset"]);
  response.strata = to_indices(trait["strata"]);
  const Trait rows(outcome.family, response, to_indices(folds));
  const Input input = to_input(x);
  const VectorD penalty_factors = to_vector(factors);
  const RegressionMethod options = to_method(method, keeps_path);
  LinearFit fit;
  std::vector<Moments> moments;
  run_job(job, [&] {
    const Design design(input, rows, penalty_factors);
    fit = fit_regression(design, options);
    moments = design.x->moments;
  });
  return Rcpp::List::create(
      Named("path") = from_path(fit.path, length(moments) * outcome.links),
      Named("means") = pluck(moments, &Moments::mean), Named("sds") = pluck(moments, &Moments::sd),
      Named("chosen") = from_candidates({fit.chosen}),
      Named("cv") = from_candidates(fit.candidates), Named("held_out") = from_matrix(fit.held_out),
      Named("optimality") = fit.optimality, Named("optimal") = fit.optimal,
      Named("converged") = fit.converged, Named("components") = static_cast<int>(fit.components));
}

// A study factors its model's covariance once. The pointer keeps the model alive, and is never
// part of a result.
// [[Rcpp::export(rng = false)]]
SEXP cpp_model_population(const Rcpp::List& model, const Rcpp::List& trait, const Rcpp::List& job) {
  auto covariance = to_covariance(model["covariance"], job);
  const Truth truth = to_truth(model, trait);
  std::unique_ptr<Population> population;
  run_job(job, [&] { population = model_population(std::move(covariance), truth); });
  return Rcpp::XPtr<Population>(population.release(), true, R_NilValue, model);
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_data_population(SEXP x, const Rcpp::List& trait, SEXP factors) {
  Pilot pilot = {to_input(x), view_dense(trait["y"]), to_indices(trait["subjects"]),
                 to_vector(trait["weights"])};
  return Rcpp::XPtr<Population>(
      data_population(std::move(pilot), to_outcome(trait), to_vector(factors)).release(), true,
      R_NilValue, x);
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_draw_rows(SEXP subjects, const Rcpp::List& sizes, double seed) {
  const auto [training, test] = draw_rows(to_indices(subjects), to_draw(seed, sizes));
  return Rcpp::List::create(Named("training") = from_indices(training),
                            Named("test") = from_indices(test));
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_draw_sample(SEXP population, SEXP genes, const Rcpp::List& sizes, double seed,
                           const Rcpp::List& job) {
  const Population& source = *Rcpp::XPtr<Population>(population);
  const Draw draw = to_draw(seed, sizes);
  Sample training{}, test{};
  run_job(job, [&] {
    training = source.training(draw);
    if (draw.test_rows > 0) test = source.test(draw);
  });
  return Rcpp::List::create(
      Named("x") = from_sample(training, genes), Named("y") = from_matrix(training.y),
      Named("test_x") = from_sample(test, genes), Named("test_y") = from_matrix(test.y));
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_run_replicates(SEXP population, const Rcpp::List& sizes,
                              const std::vector<double>& seeds, const Rcpp::List& methods,
                              const Rcpp::List& job) {
  const Population& source = *Rcpp::XPtr<Population>(population);
  const int folds = sizes["folds"];
  std::vector<Draw> draws;
  draws.reserve(seeds.size());
  for (const double seed : seeds) draws.push_back(to_draw(seed, sizes));
  std::vector<RegressionMethod> options;
  for (const auto& method : methods) options.push_back(to_method(method, false));
  std::vector<Replicate> replicates(draws.size());
  run_job(job, [&] {
    parallel_for(length(draws),
                 [&](Index i) { replicates[i] = run_replicate(source, draws[i], folds, options); });
  });
  Rcpp::List out(length(replicates));
  for (Index i = 0; i < out.size(); ++i)
    out[i] = from_replicate(replicates[i], source.outcome.links);
  return out;
}
