skip_if_not_installed("glmnet")

# Synthetic patients of three hospitals, with tied times.
toy <- withr::with_seed(1, {
  x <- matrix(rnorm(150 * 6), 150, dimnames = list(paste0("s", 1:150), paste0("g", 1:6)))
  site <- rep(c("a", "b", "c"), 50)
  offset <- rnorm(150) + x[, 2]
  link <- unname(x[, 1] + offset)
  exact <- rexp(150, exp(link)) * c(a = 1, b = 5, c = 20)[site]
  event <- rbinom(150, 1, 0.7)
  list(
    x = x,
    site = site,
    offset = unname(offset),
    link = link,
    weights = runif(150, 0.5, 2),
    untied = survival::Surv(unname(exact), event),
    y = survival::Surv(unname(ceiling(exact * 3)), event),
    folds = rep(1:5, each = 30)
  )
})
strata <- survival::strata
x <- toy$x

test_that("strata, offsets and weights give coxph()'s coefficients and survfit()'s curves", {
  frame <- data.frame(x, y = toy$y, site = toy$site, known = toy$offset, w = toy$weights)
  peer <- survival::coxph(
    y ~ g1 + g2 + g3 + g4 + g5 + g6 + strata(site) + offset(known),
    frame,
    weights = w,
    robust = FALSE
  )
  times <- c(0, 1, 2.5, 7)
  curves <- summary(survival::survfit(peer, frame[1:6, ]), times = times, extend = TRUE)$surv
  for (alpha in 0:1) {
    fit <- fit_penalized(frame, "y", alpha, 0, weights = "w", strata = "site", offset = "known")
    expect_near(coef(fit), coef(peer), 1e-5)
    chances <- predict(fit, frame[1:6, ], "survival", times = times)
    expect_near(c(t(chances)), curves, 1e-5)
  }
  expect_equal(unname(predict(fit, type = "survival", times = times)[1:6, ]), unname(chances))
  one <- predict(fit, x[2, ], "survival", times = times, strata = "b", offset = toy$offset[2])
  expect_equal(c(one), unname(chances[2, ]))
  expect_output(print(fit), "Strata")
})

test_that("a penalised fit's curves are survfit()'s at its coefficients", {
  fit <- fit_penalized(x, toy$y, folds = toy$folds)
  for (lambda in c("min", "1se")) {
    frame <- data.frame(y = toy$y, link = c(x %*% coef(fit, lambda)))
    peer <- survival::coxph(y ~ link, frame, init = 1, iter.max = 0)
    curves <- summary(survival::survfit(peer, frame[1:3, ]))
    expect_near(t(predict(fit, x[1:3, ], "survival", lambda = lambda)), curves$surv, 1e-10)
  }
  expect_message(predict(fit, type = "survival", times = 1e6), "Follow-up ends")
  expect_refusal(predict(fit, x, "survival", lambda = 0.0123), "only at the penalties")
  expect_refusal(predict(fit, x, times = 1), "is for a Cox fit")
})

test_that("a stratified fold's error is what it adds to the stratified partial likelihood", {
  fit <- function(rows, ...) {
    fit_penalized(x[rows, ], toy$y[rows], strata = toy$site[rows], offset = toy$offset[rows], ...)
  }
  likelihood <- function(beta, rows) {
    link <- c(x %*% beta + toy$offset)[rows]
    survival::coxph(toy$y[rows] ~ offset(link) + strata(toy$site[rows]))$loglik
  }
  gains <- vapply(
    1:5,
    function(fold) {
      rows <- toy$folds != fold
      beta <- coef(fit(rows, lambda = 0.02))
      likelihood(beta, TRUE) - likelihood(beta, rows)
    },
    0
  )
  errors <- tidy(fit(TRUE, lambda = c(0.1, 0.02), folds = toy$folds), "cv")$cv_error
  expect_near(errors[2], -2 * sum(gains) / 150, 1e-3)
})

test_that("stratifySurv() is fitted as glmnet fits it, or refused", {
  y <- glmnet::stratifySurv(toy$untied, toy$site)
  peer <- tight_glmnet(glmnet::glmnet, x, y, "cox", offset = toy$offset, lambda = 0.05)
  fit <- fit_penalized(x, y, lambda = 0.05, offset = toy$offset)
  expect_near(coef(fit), as.matrix(coef(peer))[, 1], 1e-4)

  frame <- data.frame(x, known = toy$offset)
  frame$y <- y
  expect_equal(coef(fit_penalized(frame, "y", lambda = 0.05, offset = "known")), coef(fit))
  sheet <- frame[150:1, "y", drop = FALSE]
  reordered <- suppressMessages(fit_penalized(x, sheet, lambda = 0.05, offset = toy$offset))
  expect_equal(coef(reordered), coef(fit))
  # As it is subset in a session that has not loaded glmnet.
  sheet <- data.frame(id = rownames(x))
  sheet$y <- structure(y, class = "Surv")
  expect_equal(coef(fit_penalized(x, sheet, lambda = 0.05, offset = toy$offset)), coef(fit))
  expect_equal(
    coef(fit_pcr(x, y, seed = 1)),
    coef(fit_pcr(x, toy$untied, seed = 1, strata = toy$site))
  )
  expect_refusal(plan_sample_size(x, y), "has strata")
  expect_refusal(resampling_model(frame, "y"), "has strata")
  expect_refusal(plan_validation(fit_penalized(x, y, seed = 1)), "with strata")
  expect_refusal(fit_penalized(x, y, strata = toy$site), "leave `strata` out")
})

test_that("times that differ by rounding are tied", {
  blurred <- survival::Surv(toy$y[, 1] * (1 + 1e-12 * seq_len(150)), toy$y[, 2])
  expect_near(coef(fit_penalized(x, blurred, lambda = 0)), coef(survival::coxph(blurred ~ x)), 1e-5)
})

test_that("offsets give glmnet's fits, errors and predictions", {
  withr::local_seed(2)
  by_class <- cbind(toy$offset, 0, 3 - toy$offset, deparse.level = 0)
  noise <- -log(matrix(rexp(450), 150))
  cases <- list(
    gaussian = list(toy$link + rnorm(150), toy$offset + 50),
    binomial = list(runif(150) < plogis(toy$link), toy$offset - 20),
    poisson = list(rpois(150, exp(toy$link / 2)), toy$offset / 2 + 15),
    multinomial = list(factor(max.col(by_class + noise + cbind(x[, 1], 1, -2))), by_class)
  )
  lambda <- c(0.1, 0.03)
  for (family in names(cases)) {
    y <- cases[[family]][[1]]
    offset <- cases[[family]][[2]]
    # glmnet does not converge from an offset far from 0, which only moves the intercept.
    centred <- drop(scale(offset, scale = FALSE))
    for (alpha in c(0, 0.5, 1)) {
      fit <- fit_penalized(x, y, alpha, lambda, toy$folds, family = family, offset = offset)
      peer <- tight_glmnet(
        glmnet::cv.glmnet,
        x,
        y,
        family = family,
        alpha = alpha,
        lambda = lambda,
        foldid = toy$folds,
        offset = centred
      )
      expect_near(tidy(fit, "cv")$cv_error / peer$cvm, c(1, 1), 3e-3)
      expected <- predict(peer, x, s = fit$chosen$lambda, newoffset = centred, type = "response")
      expect_near(c(predict(fit, x, offset = offset)), c(expected), 2e-3)
      expect_equal(predict(fit), predict(fit, x, offset = offset))
    }
    held <- toy$folds == 1
    rest <- fit_penalized(
      x[!held, ],
      y[!held],
      lambda = fit$chosen$lambda,
      family = family,
      offset = take_rows(offset, !held)
    )
    link <- predict(rest, x[held, ], offset = take_rows(offset, held))
    expect_near(c(take_rows(predict_links(fit, fit$held_out), held)), c(link), 0.02)
  }
})

test_that("a widely spread offset gives glm()'s fit", {
  offset <- c(25, toy$offset[-1])
  y <- withr::with_seed(3, rpois(150, exp(offset + x[, 1] / 2 - c(22, numeric(149)))))
  peer <- suppressWarnings(glm(y ~ x, poisson, offset = offset, control = list(maxit = 200)))
  fit <- fit_penalized(x, y, lambda = 0, family = "poisson", offset = offset)
  expect_near(coef(fit), coef(peer), 1e-3)
})

test_that("an infinite penalty factor leaves its gene out", {
  factors <- c(Inf, 2, 0, 1, Inf, 1)
  for (y in list(toy$link, toy$link > 0)) {
    for (alpha in 0:1) {
      family <- if (is.logical(y)) "binomial" else "gaussian"
      settings <- list(alpha = alpha, lambda = 0.05, penalty.factor = factors)
      peer <- do.call(tight_glmnet, c(list(glmnet::glmnet, x, y, family), settings))
      fit <- fit_penalized(x, y, alpha, 0.05, penalty_factor = factors)
      expect_near(coef(fit), as.matrix(coef(peer))[, 1], 1e-3)
    }
  }
  fit <- function(...) fit_penalized(x, toy$link > 0, seed = 1, penalty_factor = c(g1 = Inf), ...)
  fits <- lapply(c("plain", "relaxed", "adaptive", "components"), \(own) fit(variant = own))
  for (own in c(fits, list(fit(alpha = 0)))) {
    expect_false("g1" %in% tidy(own, "path")$term)
    expect_true("g2" %in% tidy(own, "path")$term)
  }
  expect_refusal(fit_penalized(x, toy$link, penalty_factor = rep(Inf, 6)), "not all 0 or Inf")
})

test_that("strata and offsets that cannot be used are refused", {
  expect_refusal(fit_penalized(x, toy$link, strata = toy$site), "for survival times")
  expect_refusal(fit_penalized(x, toy$y, strata = replace(toy$site, 2, NA)), "missing for 1")
  expect_refusal(fit_penalized(x, toy$y, strata = 1:150), "No event has another")
  expect_refusal(fit_penalized(x, toy$y, strata = toy$site, covariates = toy$site), "not vary")
  expect_refusal(fit_penalized(x, toy$y, offset = c(-Inf, toy$offset[-1])), "infinite for 1")
  expect_refusal(fit_penalized(x, toy$site, offset = toy$offset), "each of the 3 classes")
  fit <- fit_penalized(x, toy$y, lambda = 0.1, strata = toy$site, offset = toy$offset)
  expect_refusal(predict(fit, x), "new samples' `offset`")
  expect_refusal(predict(fit, x, "survival", offset = 0), "new samples' `strata`")
  expect_refusal(predict(fit, x, "survival", offset = 0, strata = "d"), "has not seen")
  expect_refusal(predict(fit_penalized(x, toy$y, lambda = 0.1), x, offset = 0), "has no offset")
})

test_that("real patients' stratified curves are those of survfit()", {
  genes <- c("age", "karno", "diagtime")
  patients <- survival::veteran
  y <- survival::Surv(patients$time, patients$status)
  peer <- survival::coxph(y ~ age + karno + diagtime + strata(celltype), patients)
  fit <- fit_penalized(I(as.matrix(patients[genes])), y, lambda = 0, strata = patients$celltype)
  expect_near(coef(fit), coef(peer), 1e-6)
  curves <- summary(survival::survfit(peer, patients), times = c(30, 90))$surv
  expect_near(c(t(predict(fit, type = "survival", times = c(30, 90)))), curves, 1e-5)
})
