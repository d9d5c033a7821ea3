# What the families share in reading a trait.

trait_classes <- function(y) {
  if (is.logical(y)) {
    c("FALSE", "TRUE")
  } else {
    levels(droplevels(if (is.numeric(y)) factor(y) else as_labels(y)))
  }
}

# Classes are numbered from 0.
read_classes <- function(y) {
  if (is.complex(y)) {
    as_trait_numbers(y)
  }
  classes <- trait_classes(y)
  list(y = cbind(match(clean_text(y), classes) - 1), classes = classes)
}

as_trait_numbers <- function(y) {
  if (is_text(y)) {
    y <- parse_numbers(y, NULL, "y")
  }
  if (!is.numeric(y) && !is.logical(y)) {
    refuse("{.arg y} does not fit that {.arg family}. Leave {.arg family} out, or give another.")
  }
  wrong <- which(abs(y) > 1e100)
  if (length(wrong) > 0) {
    refuse(
      "{.arg y} has the value {y[[wrong[1]]]} at sample {some(names(y)[wrong[1]] %||% wrong[1])}."
    )
  }
  if (inherits(y, "AsIs")) as.double(y) else without_missing_codes(as.double(y))
}

# A code is nothing but nines, lies at one end, and is not led up to by the other values. It is
# beyond doubt when it is also their only negative one, as PLINK's -9 is.
without_missing_codes <- function(y) {
  codes <- c(outer(10^(1:9) - 1, c(-1, 1)), -99.9, -999.9, -999.99)
  for (code in if (length(unique(y[!is.na(y)])) > 2) intersect(range(y, na.rm = TRUE), codes)) {
    coded <- which(y == code)
    rest <- y[which(y != code)]
    far <- min(abs(rest - code)) > diff(range(rest))
    lone_sign <- code < 0 && all(rest >= 0)
    lone_whole <- length(coded) > 1 && mean(rest == round(rest)) < 0.02
    finding <- "{.arg y} is {code} in {length(coded)} sample{?s}, and from {figure(min(rest))} to
                {figure(max(rest))} in the others,"
    if (far && lone_sign) {
      inform(paste(finding, "so that was taken as a code for a missing value."))
      y[coded] <- NA
    } else if (far || lone_sign || lone_whole) {
      refuse(c(
        paste(finding, "so that may be a code for a missing value."),
        i = "If it is, set {.code y[y == {code}] <- NA}. If it is a value, give {.code I(y)}."
      ))
    }
  }
  y
}
