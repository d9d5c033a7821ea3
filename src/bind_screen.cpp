#include <utility>

#include "bind.h"
#include "core/gsfa/gsfa.h"
#include "core/gsfa/summaries.h"
#include "core/parallel.h"
#include "core/study/screen.h"

using namespace omicsplan;
using Rcpp::Named;

namespace {

// A dense matrix, or the list that sparse_source() makes in R.
std::unique_ptr<Expression> to_expression(SEXP expression) {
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

Priors to_priors(const Rcpp::List& priors) {
  const auto pair = [&](const char* name) {
    const VectorD values = to_vector(priors[name]);
    return Parameters{values[0], values[1]};
  };
  return {priors["mixture"],       pair("guide_density"),    pair("guide_variance"),
          pair("loading_density"), pair("loading_variance"), pair("spike_ratio"),
          pair("noise_variance")};
}

ChainState to_state(const Rcpp::List& state) {
  return {view_dense(state["beta"]),
          to_vector(state["guide_density"]),
          to_vector(state["guide_variance"]),
          view_dense(state["loadings"]).cast<float>(),
          view_dense(state["included"]).cast<float>(),
          to_vector(state["loading_density"]),
          to_vector(state["loading_variance"]),
          to_vector(state["spike_ratio"]),
          to_vector(state["noise_variance"]).cast<float>(),
          Rcpp::as<int>(state["iterations"])};
}

Rcpp::List from_state(const ChainState& state) {
  return Rcpp::List::create(Named("beta") = from_matrix(state.beta),
                            Named("guide_density") = from_vector(state.guide_density),
                            Named("guide_variance") = from_vector(state.guide_variance),
                            Named("loadings") = from_matrix(state.loadings),
                            Named("included") = from_matrix(state.included),
                            Named("loading_density") = from_vector(state.loading_density),
                            Named("loading_variance") = from_vector(state.loading_variance),
                            Named("spike_ratio") = from_vector(state.spike_ratio),
                            Named("noise_variance") = from_vector(state.noise_variance),
                            Named("iterations") = static_cast<int>(state.iterations));
}

GsfaOptions to_options(const Rcpp::List& problem) {
  const auto count = [&](const char* name) { return Index{Rcpp::as<int>(problem[name])}; };
  GsfaOptions options;
  options.factors = count("factors");
  options.priors = to_priors(problem["priors"]);
  options.start = static_cast<Start>(count("start") - 1);
  for (const auto& state : Rcpp::List(problem["resumed"]))
    options.resumed.push_back(to_state(state));
  options.chains = count("chains");
  options.iterations = count("iterations");
  options.keep = count("keep");
  options.store_draws = problem["draws"];
  const Indices terms = to_indices(problem["terms"]), controls = to_indices(problem["controls"]);
  for (Index c = 0; c < length(terms); ++c) options.contrasts.push_back({terms[c], controls[c]});
  options.seed = to_seed(problem["seed"]);
  options.standardise = problem["standardise"];
  options.route = static_cast<Route>(count("route") - 1);
  return options;
}

Rcpp::List from_half(const TotalEffects& totals, size_t half) {
  return Rcpp::List::create(Named("draws") = static_cast<double>(totals.draws.at(half)),
                            Named("sums") = from_matrix(totals.sums.at(half)),
                            Named("squares") = from_matrix(totals.squares.at(half)));
}

Rcpp::List from_chain(const Chain& chain) {
  const Posterior& sums = chain.posterior;
  return Rcpp::List::create(
      Named("state") = from_state(chain.state),
      Named("trace") = from_matrix(chain.trace.transpose()),
      Named("guide_effects") = from_matrix(sums.guide_effects),
      Named("guide_included") = from_matrix(sums.guide_included),
      Named("loadings") = from_matrix(sums.loadings),
      Named("included") = from_matrix(sums.included),
      Named("noise_variance") = from_vector(sums.noise_variance),
      Named("positive") = from_matrix(sums.totals.positive),
      Named("negative") = from_matrix(sums.totals.negative),
      Named("halves") = Rcpp::List::create(from_half(sums.totals, 0), from_half(sums.totals, 1)),
      Named("batch_squares") = from_matrix(sums.totals.batch_squares),
      Named("batches") = static_cast<double>(sums.totals.batches),
      Named("draws") = from_matrix(sums.draws));
}

Rcpp::List from_fit(const GsfaFit& fit) {
  Rcpp::List chains;
  for (const auto& chain : fit.chains) chains.push_back(from_chain(*chain));
  return Rcpp::List::create(Named("kept") = from_indices(fit.kept),
                            Named("sd") = from_vector(fit.sds),
                            Named("rank") = static_cast<int>(fit.rank), Named("chains") = chains,
                            Named("factors") = from_matrix(fit.factors));
}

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

// Several fits share the threads, and a single one has them all.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_fit_gsfa(const Rcpp::List& problems, const Rcpp::List& job) {
  std::vector<std::unique_ptr<Expression>> expressions;
  std::vector<SparseView> designs;
  std::vector<GsfaOptions> options;
  for (const Rcpp::List problem : problems) {
    expressions.push_back(to_expression(problem["expression"]));
    designs.push_back(view_sparse(problem["design"]));
    options.push_back(to_options(problem));
  }
  std::vector<GsfaFit> fits(options.size());
  run_job(job, [&] {
    parallel_for(length(fits),
                 [&](Index i) { fits[i] = fit_gsfa(*expressions[i], designs[i], options[i]); });
  });
  Rcpp::List out(length(fits));
  for (Index i = 0; i < out.size(); ++i) out[i] = from_fit(fits[i]);
  return out;
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_leading_variances(SEXP expression, int count, const Rcpp::List& job) {
  const auto source = to_expression(expression);
  VectorD values;
  Index genes = 0;
  run_job(job, [&] {
    const ScreenData data(*source, {source->cells(), 0, nullptr, nullptr, nullptr}, true,
                          Route::automatic);
    genes = data.genes();
    if (genes > 0) values = leading_components(data, count).values;
  });
  return Rcpp::List::create(Named("values") = from_vector(values),
                            Named("genes") = static_cast<int>(genes));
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
