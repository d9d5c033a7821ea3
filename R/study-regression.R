# Replicates of a regression study. Each outcome is a list with the `values` of its metrics,
# `converged` and `curve`, or else with `error`.

regression_outcomes <- function(model, population, n, seeds, plan, job) {
  sizes <- list(n = n, test_rows = plan$test_rows, folds = plan$folds)
  is_user <- vapply(plan$methods, is.function, TRUE)
  core <- if (!all(is_user)) {
    cpp_run_replicates(population, sizes, seeds, plan$methods[!is_user], job)
  }
  lapply(seq_along(seeds), function(i) {
    outcomes <- vector("list", length(is_user))
    outcomes[!is_user] <- lapply(seq_len(sum(!is_user)), function(k) {
      replicate <- core[[i]]
      if (!is.null(replicate$error)) {
        return(replicate)
      }
      fit <- replicate$fits[[k]]
      fit$predicted <- to_response(fit$link, model$two_class)
      attempt(
        seeds[i],
        length(plan$metrics) > 0,
        score_regression(model, fit, replicate, plan$metrics)
      )
    })
    if (any(is_user)) {
      data <- draw_sample(model, population, sizes, seeds[i], job)
      data$gene_sd <- sqrt(colMeans(data$x^2) - colMeans(data$x)^2)
      outcomes[is_user] <- lapply(plan$methods[is_user], function(method) {
        attempt(
          seeds[i],
          TRUE,
          score_regression(model, fit_user_regression(method, data), data, plan$metrics)
        )
      })
    }
    outcomes
  })
}

# Runs code of the user's with the replicate's own random stream, and keeps a failure to its row.
attempt <- function(seed, by_user, outcome) {
  if (!by_user) {
    return(outcome)
  }
  tryCatch(with_own_generator(seed, quietly(outcome)), error = function(failure) {
    list(error = cli::ansi_strip(conditionMessage(failure)))
  })
}

score_regression <- function(model, fit, data, metrics) {
  observed <- if (model$two_class) as.logical(data$test_y) else data$test_y
  values <- (if (model$two_class) two_class_metrics else continuous_metrics)(
    observed,
    fit$predicted
  )
  if (!is.null(fit$coefficients)) {
    values["selected"] <- sum(fit$coefficients != 0)
    if (!is.null(model$beta)) {
      values["recovery"] <- recovery(
        abs(fit$coefficients) * data$gene_sd,
        model$beta != 0,
        model$groups
      )
    }
  }
  offered <- list(
    observed = observed,
    predicted = fit$predicted,
    coefficients = fit$coefficients,
    model = model
  )
  list(
    values = c(values, user_metrics(metrics, offered)),
    converged = fit$converged,
    curve = if (model$two_class) two_class_curve(observed, fit$predicted)
  )
}

# The user's method returns a function that predicts, coefficients with the intercept first, a list
# of either or both, or an object with a predict() method.
fit_user_regression <- function(method, data) {
  result <- call_user(method, data[c("x", "y", "folds")])
  parts <- if (is.function(result)) {
    list(predict = result)
  } else if (is.numeric(result) || methods::is(result, "Matrix")) {
    list(coefficients = result)
  } else if (is.object(result)) {
    list(
      predict = function(x) predict(result, x),
      coefficients = tryCatch(coef(result), error = function(e) NULL),
      converged = if (inherits(result, "omicsplan_linear")) result$converged
    )
  } else {
    as.list(result)
  }
  genes <- ncol(data$x)
  coefficients <- as.vector(parts$coefficients)
  if (!is.numeric(coefficients) || !length(coefficients) %in% (genes + 0:1)) {
    coefficients <- NULL
  }
  predicted <- if (is.function(parts$predict)) {
    as.vector(parts$predict(data$test_x))
  } else if (length(coefficients) == genes + 1) {
    to_response(drop(coefficients[1] + data$test_x %*% coefficients[-1]), is.logical(data$y))
  }
  check_predictions(predicted, data)
  list(
    predicted = predicted,
    coefficients = utils::tail(coefficients, genes),
    converged = parts$converged
  )
}

check_predictions <- function(predicted, data) {
  problem <- if (is.null(predicted)) {
    "must return a function that predicts, a fit with a predict() method, or coefficients"
  } else if (
    !is.numeric(predicted) || length(predicted) != length(data$test_y) || !all(is.finite(predicted))
  ) {
    paste("must predict a finite number for each of the", length(data$test_y), "test rows")
  } else if (is.logical(data$y) && any(predicted < 0 | predicted > 1)) {
    "must predict probabilities for a two-class trait"
  }
  if (!is.null(problem)) stop("The method ", problem, ".", call. = FALSE)
}
