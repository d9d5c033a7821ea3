#include <utility>

#include "bind.h"
#include "core/parallel.h"
#include "core/penalized/folds.h"
#include "core/study/replicate.h"

using namespace omicsplan;
using Rcpp::Named;

namespace {

Family to_family(bool two_class) { return two_class ? Family::binomial : Family::gaussian; }

RegressionMethod to_method(const Rcpp::List& method) {
  RegressionMethod result;
  result.variant = Rcpp::as<std::string>(method["variant"]);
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

Rcpp::List from_replicate(const Replicate& replicate) {
  if (!replicate.error.empty()) return Rcpp::List::create(Named("error") = replicate.error);
  Rcpp::List fits(length(replicate.fits));
  for (Index k = 0; k < fits.size(); ++k) {
    fits[k] =
        Rcpp::List::create(Named("coefficients") = from_vector(replicate.fits[k].coefficients),
                           Named("link") = from_vector(replicate.test_links.col(k)),
                           Named("converged") = replicate.fits[k].converged);
  }
  return Rcpp::List::create(Named("fits") = fits, Named("gene_sd") = from_vector(replicate.gene_sd),
                            Named("test_y") = from_vector(replicate.test_y));
}

Draw to_draw(double seed, const Rcpp::List& sizes) {
  return {to_seed(seed), Rcpp::as<int>(sizes["n"]), Rcpp::as<int>(sizes["test_rows"])};
}

Truth to_truth(const Rcpp::List& model) {
  return {to_family(model["two_class"]),
          to_vector(model["beta"]),
          model["intercept"],
          model["sigma"],
          model["unequal_variance"],
          model["nonlinearity"],
          model["measurement_error"],
          model["test_shift"]};
}

}  // namespace

// [[Rcpp::export(rng = false)]]
Rcpp::IntegerVector cpp_draw_folds(SEXP y, bool two_class, int count, double seed) {
  return from_indices(draw_folds(to_vector(y), to_family(two_class), count, to_seed(seed)));
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_fit_regression(SEXP x, SEXP y, bool two_class, SEXP folds, const Rcpp::List& method,
                              const Rcpp::List& job) {
  const Trait trait(to_vector(y), to_family(two_class), to_indices(folds));
  const Columns columns = view_columns(x);
  const RegressionMethod options = to_method(method);
  LinearFit fit;
  std::vector<Moments> moments;
  run_job(job, [&] {
    const Design design(columns, trait);
    fit = fit_regression(design, options);
    moments = design.moments;
  });
  return Rcpp::List::create(
      Named("coefficients") = from_vector(fit.coefficients), Named("intercept") = fit.intercept,
      Named("gene_sd") = pluck(moments, &Moments::sd),
      Named("chosen") = from_candidates({fit.chosen}),
      Named("cv") = from_candidates(fit.candidates), Named("held_out") = from_vector(fit.held_out),
      Named("optimality") = fit.optimality, Named("converged") = fit.converged,
      Named("components") = static_cast<int>(fit.components));
}

// A study factors its model's covariance once. The pointer keeps the model alive, and is never
// part of a result.
// [[Rcpp::export(rng = false)]]
SEXP cpp_population(const Rcpp::List& model, const Rcpp::List& job) {
  std::unique_ptr<Population> population;
  if (model.containsElementNamed("covariance")) {
    auto covariance = to_covariance(model["covariance"], job);
    const Truth truth = to_truth(model);
    run_job(job, [&] { population = model_population(std::move(covariance), truth); });
  } else {
    population = data_population(view_dense(model["x"]), to_vector(model["y"]),
                                 to_family(model["two_class"]));
  }
  return Rcpp::XPtr<Population>(population.release(), true, R_NilValue, model);
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_draw_sample(SEXP population, SEXP genes, const Rcpp::List& sizes, double seed,
                           const Rcpp::List& job) {
  const Population& source = *Rcpp::XPtr<Population>(population);
  const Draw draw = to_draw(seed, sizes);
  Sample training, test;
  run_job(job, [&] {
    training = source.training(draw);
    if (draw.test_rows > 0) test = source.test(draw);
  });
  return Rcpp::List::create(
      Named("x") = from_genes(training.x, genes), Named("y") = from_vector(training.y),
      Named("test_x") = from_genes(test.x, genes), Named("test_y") = from_vector(test.y));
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
  for (const auto& method : methods) options.push_back(to_method(method));
  std::vector<Replicate> replicates(draws.size());
  run_job(job, [&] {
    parallel_for(length(draws),
                 [&](Index i) { replicates[i] = run_replicate(source, draws[i], folds, options); });
  });
  Rcpp::List out(length(replicates));
  for (Index i = 0; i < out.size(); ++i) out[i] = from_replicate(replicates[i]);
  return out;
}
