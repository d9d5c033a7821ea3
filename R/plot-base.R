#' Draw a result with plot()
#'
#' Every result that has an `autoplot()` method also has a `plot()` method, which draws the same
#' plot at once, even inside a loop or a function. `plot(x, ...)` takes the arguments of
#' `autoplot(x, ...)`.
#'
#' @return The ggplot, invisibly.
#' @seealso [linear_fit], [network_fit], [gsfa_fit], [study_results] and [plan_results] for the
#'   plots of each result.
#' @name plot_results
#' @examples
#' fit <- fit_network(example_pilot()$x)
#' plot(fit)
#' plot(fit, "path")
#' @rawNamespace S3method(plot,omicsplan_comparison,plot_result)
#' @rawNamespace S3method(plot,omicsplan_covariance,plot_result)
#' @rawNamespace S3method(plot,omicsplan_curves,plot_result)
#' @rawNamespace S3method(plot,omicsplan_data_check,plot_result)
#' @rawNamespace S3method(plot,omicsplan_discovery_plan,plot_result)
#' @rawNamespace S3method(plot,omicsplan_gsfa,plot_result)
#' @rawNamespace S3method(plot,omicsplan_linear,plot_result)
#' @rawNamespace S3method(plot,omicsplan_network,plot_result)
#' @rawNamespace S3method(plot,omicsplan_pilot_models,plot_result)
#' @rawNamespace S3method(plot,omicsplan_pilot_table,plot_result)
#' @rawNamespace S3method(plot,omicsplan_programmes,plot_result)
#' @rawNamespace S3method(plot,omicsplan_sample_plan,plot_result)
#' @rawNamespace S3method(plot,omicsplan_scree,plot_result)
#' @rawNamespace S3method(plot,omicsplan_screen_check,plot_result)
#' @rawNamespace S3method(plot,omicsplan_screen_plan,plot_result)
#' @rawNamespace S3method(plot,omicsplan_study,plot_result)
#' @rawNamespace S3method(plot,omicsplan_validation_plan,plot_result)
NULL

plot_result <- function(x, ...) {
  drawing <- autoplot(x, ...)
  print(drawing)
  invisible(drawing)
}
