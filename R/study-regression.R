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
      fit$predicted <- predict_links(model, fit$link)
      replicate$test_y <- family_of(model)$restore(replicate$test_y, model[["classes"]])
      attempt(seeds[i], length(plan$metrics) > 0, score_regression(model, fit, replicate, plan))
    })
    if (any(is_user)) {
      data <- draw_sample(model, population, sizes, seeds[i], job)
      data$gene_sd <- sqrt(pmax(Matrix::colMeans(data$x^2) - Matrix::colMeans(data$x)^2, 0))
      outcomes[is_user] <- lapply(plan$methods[is_user], function(method) {
        attempt(
          seeds[i],
          TRUE,
          score_regression(model, fit_user_regression(method, data, model), data, plan)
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

score_regression <- function(model, fit, data, plan) {
  family <- family_of(model)
  values <- family$score(data$test_y, fit$predicted, plan$specificity)
  if (!is.null(fit$coefficients)) {
    sizes <- rowSums(abs(fit$coefficients))
    values["selected"] <- sum(sizes[(model[["factors"]] %||% 1) > 0] != 0)
    if (!is.null(model$beta)) {
      values["recovery"] <- recovery(sizes * data$gene_sd, model$beta != 0, model$groups)
    }
  }
  offered <- list(
    observed = data$test_y,
    predicted = fit$predicted,
    coefficients = drop(fit$coefficients),
    model = model
  )
  list(
    values = c(values, user_metrics(plan$metrics, offered)),
    converged = fit$converged,
    curve = family$curve(data$test_y, fit$predicted)
  )
}

# The user's method returns a function that predicts, coefficients with any intercept first, a list
# of either or both, or an object with a predict() method.
fit_user_regression <- function(method, data, model) {
  offered <- c("x", "y", "folds", "subject", "weights", "penalty_factor")
  result <- call_user(method, lapply(stats::setNames(nm = offered), function(name) data[[name]]))
  parts <- if (is.function(result)) {
    list(predict = result)
  } else if (is.numeric(result) || methods::is(result, "Matrix")) {
    list(coefficients = result)
  } else if (is.object(result)) {
    list(
      predict = function(x) {
        # These predict the link unless they are asked.
        has_link <- inherits(result, c("glmnet", "cv.glmnet"))
        if (has_link) predict(result, x, type = "response") else predict(result, x)
      },
      coefficients = tryCatch(coef(result), error = function(e) NULL),
      converged = if (inherits(result, "omicsplan_linear")) result$converged
    )
  } else {
    as.list(result)
  }
  family <- family_of(model)
  genes <- ncol(data$x)
  links <- family$links(model[["classes"]])
  coefficients <- as.vector(parts$coefficients)
  coefficients <- if (
    is.numeric(coefficients) && length(coefficients) %in% (links * (genes + 0:1))
  ) {
    matrix(coefficients, ncol = links)
  }
  predicted <- if (is.function(parts$predict)) {
    as.vector(in_class_order(drop(parts$predict(data$test_x)), model[["classes"]]))
  } else if (NROW(coefficients) == genes + family$has_intercept) {
    predict_links(model, linear_link(model, coefficients, data$test_x))
  }
  list(
    predicted = check_predictions(predicted, nrow(data$test_x), links, family),
    coefficients = if (!is.null(coefficients)) {
      take_rows(coefficients, nrow(coefficients) - genes + seq_len(genes))
    },
    converged = parts$converged
  )
}

in_class_order <- function(predicted, classes) {
  is_named <- length(classes) > 0 && setequal(colnames(predicted), classes)
  if (is_named) predicted[, classes] else predicted
}

check_predictions <- function(predicted, rows, links, family) {
  problem <- if (is.null(predicted)) {
    "must return a function that predicts, a fit with a predict() method, or coefficients"
  } else if (
    !is.numeric(predicted) || length(predicted) != rows * links || !all(is.finite(predicted))
  ) {
    paste(
      "must predict",
      if (links == 1) "a finite number" else paste(links, "finite numbers"),
      "for each of the",
      rows,
      "test rows"
    )
  } else {
    predicted <- drop_link(matrix(predicted, rows))
    family$misfit(predicted)
  }
  if (!is.null(problem)) {
    stop("The method ", problem, ".", call. = FALSE)
  }
  predicted
}
