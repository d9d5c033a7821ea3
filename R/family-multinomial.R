class_chances <- function(link, classes) {
  odds <- exp(link - row_maxima(link))
  structure(odds / rowSums(odds), dimnames = list(rownames(link), classes))
}

class_shares <- function(y) as.vector(table(y)) / length(y)

multinomial_family <- list(
  traits = "many_class",
  label = "a trait of many classes",
  # Numbers that were read as text are numbers, but a factor of a few plain ones is classes, and so
  # are grades such as 1, 2 and "3+".
  accepts = function(y) {
    if (!is_text(y)) {
      return(FALSE)
    }
    classes <- trait_classes(y)
    words <- classes[!looks_numeric(classes)]
    is_graded <- length(classes) <= 10 && sum(clean_text(y) %in% words) >= 3 * max(length(words), 1)
    length(words) > length(classes) / 2 || is_graded || (is.factor(y) && !anyNA(as_number(classes)))
  },
  read = function(y) {
    trait <- read_classes(y)
    if (length(trait$classes) > min(100, max(sum(!is.na(y)) / 3, min(sum(!is.na(y)) / 2, 6)))) {
      refuse(c(
        "{.arg y} has {length(trait$classes)} classes in {sum(!is.na(y))} samples:
         {some(trait$classes, 5)}.",
        i = "There can be at most 100, with three samples each on average. Give numbers as numbers."
      ))
    }
    trait
  },
  restore = function(y, classes) factor(classes[y[, 1] + 1], classes),
  links = length,
  weighs_rows = FALSE,
  predictions = list(response = class_chances, class = function(link, classes) {
    factor(classes[max.col(link, "first")], classes)
  }),
  compare = function(y, fitted, classes) {
    list(.observed = factor(classes[y[, 1] + 1], classes), .fitted = fitted)
  },
  title = "multinomial",
  describe = function(classes) paste("Models the chances of", some(classes, 6)),
  misfit = function(predicted) {
    if (any(predicted < 0) || any(abs(rowSums(predicted) - 1) > 1e-3)) {
      "must predict a matrix with a column of probabilities for each class"
    }
  },
  metrics = c("accuracy", "brier"),
  score = function(observed, predicted, specificity) {
    truth <- outer(as.integer(observed), seq_len(ncol(predicted)), "==")
    c(
      accuracy = mean(max.col(predicted, "first") == as.integer(observed)),
      brier = mean(rowSums((truth - predicted)^2))
    )
  },
  noise_sd = function(intercept) pi / sqrt(3),
  # The classes lie in order along the signal, which is the log odds of each against the one before.
  simulation = function(signal_sd, intercept, classes, censoring) {
    list(
      classes = paste0("class", seq_len(classes)),
      settings = seq_len(classes) - (classes + 1) / 2
    )
  },
  forecast = list(
    metrics = "accuracy",
    score = function(observed, predicted, specificity) {
      scores <- multinomial_family$score(observed, predicted)
      c(scores["accuracy"], r2 = 1 - scores[["brier"]] / (1 - sum(class_shares(observed)^2)))
    },
    at_strength = function(strength, y, pilot) {
      accuracy <- accuracy_at(strength, class_shares(y))
      list(accuracy = with_class_luck(accuracy, y, pilot))
    },
    no_skill = function(y) max(class_shares(y)),
    tied = "accuracy",
    shaped = "accuracy",
    precision = many_class_precision,
    precision_source = "are those of the binomial distribution",
    numbers = function(y) outer(y[, 1], unique(y[, 1]), "==") + 0,
    lacks = function(y, subjects) lacking_class(y, subjects)
  )
)

lacking_class <- function(y, subjects) {
  counts <- tapply(subjects, y[, 1], function(own) length(unique(own)))
  if (sum(counts >= 5) < 2) "two classes with at least 5 subjects each"
}

# The accuracy of probabilities with this R-squared, if the classes' normal scores are equally far
# apart. Calibrated chances give both by their own means.
accuracy_at <- function(r2, shares) {
  shares <- shares[shares > 0]
  classes <- findInterval(stats::ppoints(1000), cumsum(shares)) + 1
  truth <- outer(classes, seq_along(shares), "==")
  noise <- with_own_generator(1, stats::rnorm(length(truth)))
  scores <- vapply(
    seq(0, 6, by = 0.2),
    function(gap) {
      chances <- class_chances(rep(log(shares), each = 1000) + gap * (noise + gap * truth), NULL)
      c(sum(chances^2) / 1000, mean(row_maxima(chances)))
    },
    numeric(2)
  )
  explained <- (scores[1, ] - scores[1, 1]) / (1 - scores[1, 1])
  replace(r2, TRUE, stats::approx(explained, scores[2, ], r2, rule = 2, ties = min)$y)
}

# The weaker the predictions, the more their accuracy is the largest class's share, which a pilot
# only estimates.
with_class_luck <- function(accuracy, y, pilot) {
  largest <- max(class_shares(y))
  doubt <- sqrt(largest * (1 - largest) / pilot$subjects)
  pmin(accuracy + (1 - accuracy) / (1 - largest) * doubt * pilot$luck, 1)
}
