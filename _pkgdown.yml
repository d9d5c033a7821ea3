template:
  bootstrap: 5

# The package is not on CRAN, so there are no dates to look up.
news:
  cran_dates: false

reference:
  - title: Plan a study
    contents: [plan_sample_size, known_accuracy, plan_validation, plan_discovery, assay_model, discovery_results, plan_screen, plan_results]
  - title: From a plan to a grant
    contents: [write_report, run_app, plan_summary]
  - title: Fit
    contents:
      - fit_penalized
      - fit_pcr
      - linear_fit
      - parsnip_engine
      - fit_network
      - network_fit
  - title: CRISPR screens
    contents: [assign_guides, normalize_counts, check_screen, test_genes, choose_factors, fit_gsfa, gsfa_fit, gene_programmes, programme_results]
  - title: Run simulation studies
    contents:
      - run_study
      - study_method
      - study_results
      - compare_methods
      - recover_study
      - study_network
      - study_sparsity
      - study_screen
  - title: State a truth
    contents:
      - regression_model
      - beta_pattern
      - covariances
      - cov_graph
      - covariance_methods
      - pilot_models
      - resampling_model
      - screen_model
      - factorial_models
      - simulate_data
      - check_design
  - title: Data and options
    contents: [omicsplan_inputs, check_data, example_pilot, plot_results, omicsplan-package]

articles:
  - title: Guides
    navbar: ~
    contents: [omicsplan, discovery, networks, crispr-screen, own-studies, migrating, methods, performance]
  - title: Published studies
    navbar: Published studies
    contents: [sparsity-study, network-study, screen-study]
