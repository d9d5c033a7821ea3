class_chances <- function(link, classes) {
  odds <- exp(link - row_maxima(link))
  structure(odds / rowSums(odds), dimnames = list(rownames(link), classes))
}

multinomial_family <- list(
  traits = "many_class",
  label = "a trait of many classes",
  # Numbers that were read as text are numbers, but a factor of a few plain ones is classes.
  accepts = function(y) {
    classes <- if (is_text(y)) trait_classes(y)
    is_text(y) &&
      (mean(looks_numeric(classes)) < 0.5 || (is.factor(y) && !anyNA(as_number(classes))))
  },
  read = function(y) {
    trait <- read_classes(y)
    if (length(trait$classes) > min(100, sum(!is.na(y)) / 3)) {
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
  }
)
