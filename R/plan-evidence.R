# What a pilot says about its trait: each method's cross-validated scores, and the test of a signal.

# The lasso and ridge are always scored, so that no method's forecast depends on which others are
# asked for. `scores` has each method's metrics across the folds of the `whole` pilot, and for fits
# to `half` of it.
pilot_evidence <- function(model, methods, specificity, threads) {
  methods <- c(list(.lasso = study_method("lasso"), .ridge = study_method("ridge")), methods)
  if (count_free(model) > 0) {
    methods$.covariates <- study_method("lasso", lambda = 1e30)
  }
  subjects <- count_subjects(model)
  distinct <- methods[!duplicated(methods)]
  check_study_size(
    list(model),
    list(n = subjects %/% 2, methods = distinct, folds = 10, test_rows = subjects),
    resolve_threads(threads)
  )
  job <- new_job(threads)
  population <- prepare_model(model, job)
  # The smaller a pilot, the more its score depends on the split. The splits are fixed, so that a
  # plan depends on the pilot alone.
  seeds <- seq_len(if (subjects > 600) 1 else 2 * ceiling(160 / max(subjects, 40)))
  positions <- vapply(methods, function(own) Position(\(one) identical(one, own), distinct), 0)
  predictions <- lapply(c(whole = subjects, half = subjects %/% 2), function(n) {
    sizes <- list(n = n, test_rows = subjects - n, folds = 10)
    own <- held_out_predictions(model, population, sizes, seeds, distinct, job)
    stats::setNames(own[positions], names(methods))
  })
  evidence <- c(
    list(
      scores = lapply(predictions, lapply, mean_scores, model = model, specificity = specificity),
      held_out = lapply(predictions$whole, `[[`, 1),
      subjects = subjects,
      free = count_free(model),
      information = forecast_of(model)$information(as.matrix(model$y))
    ),
    summarise_association(associate_genes(model, threads))
  )
  with_own_test(evidence, model, Filter(is.function, methods))
}

# For each method and seed: the trait `y`, any `subjects`, and what was `predicted`. That is for the
# test rows if there are any, and else across the folds.
held_out_predictions <- function(model, population, sizes, seeds, methods, job) {
  is_user <- vapply(methods, is.function, NA)
  replicates <- cpp_run_replicates(population, sizes, seeds, methods[!is_user], job)
  varied <- vapply(replicates, function(replicate) is.null(replicate$error), NA)
  if (!any(varied)) {
    refuse("Too few of the pilot's samples differ from the rest in their trait.")
  }
  of_seed <- function(seed, replicate) {
    rows <- cpp_draw_rows(model_subjects(model), sizes, seed)
    tested <- if (sizes$test_rows > 0) rows$test else rows$training
    y <- take_rows(as.matrix(model$y), tested)
    subjects <- renumber(model[["subjects"]][tested])
    folds <- if (sizes$test_rows == 0) {
      cpp_draw_folds(core_trait(model, y, subjects), sizes$folds, seed)
    }
    of_method <- function(method, name) {
      predicted <- if (is.function(method)) {
        predict_parts(model, rows$training, tested, folds %||% 1, method, name, seed)
      } else {
        fit <- replicate$fits[[match(name, names(which(!is_user)))]]
        predict_links(model, if (is.null(folds)) fit$link else fit$held_out)
      }
      if (!is.null(folds)) {
        predicted <- forecast_of(model)$pooled(y, predicted, folds)
      }
      list(y = y, subjects = subjects, predicted = predicted)
    }
    Map(of_method, methods, names(methods))
  }
  by_seed <- Map(of_seed, seeds[varied], replicates[varied])
  lapply(stats::setNames(nm = names(methods)), function(name) lapply(by_seed, `[[`, name))
}

# Predictions for the `tested` rows. Each of their `parts` is predicted from those `training` rows
# that share no subject with it.
predict_parts <- function(model, training, tested, parts, ...) {
  subjects <- model_subjects(model)
  places <- split(seq_along(tested), parts)
  predicted <- lapply(places, function(own) {
    test <- tested[own]
    predict_rows(model, training[!subjects[training] %in% subjects[test]], test, ...)
  })
  drop(do.call(rbind, predicted)[order(unlist(places)), ])
}

# A matrix of one method's predictions for the `test` rows.
predict_rows <- function(model, training, test, method, name, seed, threads = NULL) {
  data <- split_rows(model, training, test)
  if (!is.function(method)) {
    data[c("family", "classes", "genes")] <- list(model$family, model$classes, model$genes)
    data[c("subjects", "factors")] <- list(data[["subject"]], model$factors)
    fit <- quietly(fit_linear(data, method, cpp_draw_folds(core_trait(data), 10, seed), threads))
    return(as.matrix(predict_links(fit, linear_link(fit, fit$coefficients, data$test_x))))
  }
  fit <- attempt(seed, TRUE, fit_user_regression(method, for_user(model, data, 10, seed), model))
  if (!is.null(fit$error)) {
    refuse(c("Method {.val {name}} failed on a part of the pilot.", x = "{fit$error}"))
  }
  as.matrix(fit$predicted)
}

mean_scores <- function(model, splits, specificity) {
  family <- family_of(model)
  scores <- lapply(splits, function(split) {
    family$forecast$score(family$restore(split$y, model[["classes"]]), split$predicted, specificity)
  })
  scores <- do.call(rbind, scores)
  colMeans(replace(scores, !is.finite(scores), NA), na.rm = TRUE)
}
