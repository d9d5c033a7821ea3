#include <chrono>
#include <future>

#include "bind.h"
#include "core/linalg/kernels.h"
#include "core/parallel.h"

namespace omicsplan {

void run_job(const Rcpp::List& job, const std::function<void()>& work) {
  const int threads = job["threads"];
  const Rcpp::Function tick = job["tick"];
  const Rcpp::List budget = job["budget"];
  Job running;
  running.budget = budget["bytes"];
  std::future<void> done = std::async(std::launch::async, [&] { running.run(threads, work); });
  try {
    while (done.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready) {
      tick(running.progress.load());
    }
  } catch (...) {
    running.cancelled = true;
    done.wait();
    throw;
  }
  double needed = 0;
  try {
    done.get();
    return;
  } catch (const OverBudget& excess) {
    needed = excess.bytes;
  }
  const Rcpp::Function refuse = budget["refuse"];
  refuse(needed);
}

MatrixView<double> view_dense(SEXP matrix) {
  return {REAL(matrix), Rf_nrows(matrix), Rf_ncols(matrix)};
}

// Without the protection, R's error for a failed allocation would skip the destructors that free
// the core's results.
Rcpp::NumericMatrix new_matrix(Index rows, Index columns) {
  SEXP matrix = nullptr;
  Rcpp::unwindProtect([&] {
    matrix = Rf_allocMatrix(REALSXP, static_cast<int>(rows), static_cast<int>(columns));
    // R keeps a reference to what is returned here, and would then copy the matrix to name it.
    return R_NilValue;
  });
  return matrix;
}

Eigen::Map<MatrixD> edit_dense(SEXP matrix) {
  return {REAL(matrix), Rf_nrows(matrix), Rf_ncols(matrix)};
}

SparseView view_sparse(SEXP matrix) {
  const auto slot = [&](const char* name) { return R_do_slot(matrix, Rf_install(name)); };
  const int* size = INTEGER(slot("Dim"));
  return {size[0], size[1], INTEGER(slot("p")), INTEGER(slot("i")), REAL(slot("x"))};
}

Columns view_columns(SEXP dense_or_sparse) {
  if (Rf_isMatrix(dense_or_sparse) == TRUE) return columns_of(view_dense(dense_or_sparse));
  return columns_of(view_sparse(dense_or_sparse));
}

VectorD to_vector(SEXP numbers) {
  if (Rf_isNull(numbers) == TRUE) return {};
  const Rcpp::NumericVector values(numbers);
  return Eigen::Map<const VectorD>(values.begin(), values.size());
}

Indices to_indices(SEXP positions) {
  const VectorD values = to_vector(positions).array() - 1;
  return {values.data(), values.data() + values.size()};
}

Seed to_seed(double seed) { return static_cast<Seed>(static_cast<std::int64_t>(seed)); }

Rcpp::NumericMatrix from_genes(const MatrixF& values, SEXP genes) {
  Rcpp::NumericMatrix out = from_matrix(values);
  if (values.cols() > 0) out.attr("dimnames") = Rcpp::List::create(R_NilValue, genes);
  return out;
}

Rcpp::IntegerVector from_indices(const Indices& indices) {
  Rcpp::IntegerVector out(Rcpp::no_init(length(indices)));
  for (Index i = 0; i < length(indices); ++i) out[i] = static_cast<int>(indices[i] + 1);
  return out;
}

}  // namespace omicsplan

using namespace omicsplan;

// [[Rcpp::export(rng = false)]]
std::vector<std::string> cpp_supported_kernels() { return supported_kernels(); }

// [[Rcpp::export(rng = false)]]
void cpp_use_kernels(const std::string& name) { use_kernels(name); }

// The position of the first value that is not finite or not within `limit`, or zero.
// [[Rcpp::export(rng = false)]]
double cpp_first_beyond(const Rcpp::NumericVector& values, double limit, bool skips_missing) {
  constexpr Index stretch = 4096;
  const Eigen::Map<const VectorD> all(values.begin(), values.size());
  for (Index first = 0; first < all.size(); first += stretch) {
    const auto part = all.segment(first, std::min(stretch, all.size() - first));
    if (part.lpNorm<1>() <= limit) continue;
    for (Index i = 0; i < part.size(); ++i) {
      if (std::isnan(part[i]) ? !skips_missing : std::abs(part[i]) > limit)
        return static_cast<double>(first + i + 1);
    }
  }
  return 0;
}

// The position of the first value that is negative or fractional, or zero.
// [[Rcpp::export(rng = false)]]
double cpp_first_non_count(const Rcpp::NumericVector& values) {
  const auto* found = std::find_if(values.begin(), values.end(), [](double value) {
    return !(value >= 0 && value < 0x1p53) ||
           value != static_cast<double>(static_cast<std::int64_t>(value));
  });
  return found == values.end() ? 0 : static_cast<double>(found - values.begin() + 1);
}

// Seeds of 48 bits, which a text file with 15 digits keeps exactly.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector cpp_derive_seeds(double seed, const std::string& name, double size,
                                     const Rcpp::IntegerVector& replicates) {
  Seed key = derive_seed(to_seed(seed), {static_cast<Index>(size)});
  for (const char letter : name) key = derive_seed(key, {static_cast<unsigned char>(letter)});
  Rcpp::NumericVector seeds(replicates.size());
  for (Index i = 0; i < seeds.size(); ++i) {
    seeds[i] = static_cast<double>(derive_seed(key, {-1, replicates[i]}) >> 16U);
  }
  return seeds;
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_standardize(SEXP x, const Rcpp::List& job) {
  const Columns columns = view_columns(x);
  std::vector<Moments> moments;
  const Rcpp::NumericMatrix values = new_matrix(columns.rows, columns.count);
  auto out = edit_dense(values);
  run_job(job, [&] { standardize_into<double>(columns, moments, out); });
  return Rcpp::List::create(Rcpp::Named("values") = values,
                            Rcpp::Named("sd") = pluck(moments, &Moments::sd));
}
