# R has no handler for a whole package, so every function whose memory grows with its input gets its
# own when the package is built. This file is read last.
local({
  package <- environment(with_memory_errors)
  entries <- c(
    ls(package, pattern = "^(as\\.matrix|augment|predict|summary|tidy)\\.omicsplan_"),
    "assay_model",
    "assign_guides",
    "beta_pattern",
    "check_data",
    "check_design",
    "check_screen",
    "choose_factors",
    "compare_methods",
    "cov_ar1",
    "cov_blocks",
    "cov_graph",
    "cov_independent",
    "cov_matrix",
    "cov_network",
    "cov_sample",
    "example_pilot",
    "factorial_models",
    "fit_gsfa",
    "fit_network",
    "fit_pcr",
    "fit_penalized",
    "gene_programmes",
    "known_accuracy",
    "normalize_counts",
    "overrule",
    "parsnip_engine",
    "pilot_models",
    "plan_discovery",
    "plan_sample_size",
    "plan_screen",
    "plan_validation",
    "recover_study",
    "regression_model",
    "resampling_model",
    "run_app",
    "run_study",
    "screen_model",
    "simulate_data",
    "study_network",
    "study_screen",
    "study_sparsity",
    "test_genes",
    "write_report"
  )
  for (name in entries) {
    body(package[[name]]) <- call("with_memory_errors", body(package[[name]]))
  }
})
