# Small descriptions of plain data, such as a model or a method's settings, that are the same in
# every version of R and on every platform. Checkpoints store them, so they must never change.

hash_bytes <- function(bytes) {
  substr(digest::digest(bytes, algo = "sha256", serialize = FALSE), 1, 16)
}

hash_text <- function(text) {
  text <- enc2utf8(as.character(text))
  hash_bytes(charToRaw(paste0(nchar(text, "bytes"), ":", text, collapse = "")))
}

# Numbers are rounded to 29 bits, since the last ones depend on the maths library.
hash_numbers <- function(numbers) {
  spread <- numbers * (2^24 + 1)
  rounded <- spread - (spread - numbers) + 0
  special <- !is.finite(rounded)
  hash_text(c(
    hash_bytes(writeBin(replace(rounded, special, 0), raw(), endian = "little")),
    sprintf("%d %.8e", which(special), numbers[special])
  ))
}

hash_functions <- function(items) {
  vapply(Filter(is.function, items), function(fun) hash_text(deparse(fun, control = NULL)), "")
}

# The fields of nested lists, each under its path. A label is only wording.
flatten_fields <- function(value, path = NULL) {
  if (!is.list(value) || !rlang::is_named(value)) {
    return(stats::setNames(list(value), paste(path, collapse = "$")))
  }
  fields <- setdiff(names(value), "label")
  do.call(c, lapply(fields, function(field) flatten_fields(value[[field]], c(path, field))))
}

fingerprint <- function(value) {
  lapply(flatten_fields(value), fingerprint_field)
}

# Design factors are compared in the rows, which hold them.
fingerprint_model <- function(model) {
  kind <- if (is_screen(model)) {
    "screen"
  } else if (is_resampling(model)) {
    "resampling"
  } else {
    "regression"
  }
  fingerprint(c(list(kind = kind), model[names(model) != "design"]))
}

# A hash, and for real numbers a sketch: a norm and two projections, which rounding barely moves.
fingerprint_field <- function(value) {
  shape <- sprintf("%.0f", as.double(dim(value) %||% length(value)))
  places <- NULL
  if (isS4(value)) {
    entries <- Matrix::mat2triplet(value)
    places <- entries$i + (entries$j - 1) * as.double(nrow(value))
    value <- entries$x
  }
  if (!is.numeric(value) && !is.logical(value)) {
    return(list(hash = hash_text(c(shape, as.character(value)))))
  }
  # In blocks, so that a large matrix is not copied whole.
  hashes <- character()
  sums <- c(0, 0, 0)
  for (first in seq(1, by = 1e6, length.out = ceiling(length(value) / 1e6))) {
    block <- first:min(first + 1e6 - 1, length(value))
    numbers <- as.double(value[block])
    at <- as.double(places[block] %||% block)
    hashes <- c(hashes, hash_numbers(numbers), if (!is.null(places)) hash_numbers(at))
    sums <- sums + c(sum(numbers^2), sum(numbers * sin(at)), sum(numbers * cos(at)))
  }
  list(
    hash = hash_text(c(shape, hashes)),
    sketch = if (is.double(value)) c(sqrt(sums[1]), sums[-1])
  )
}

# A field that only one side has came with another release, and is left to the recomputed rows.
differing_fields <- function(stored, current, same) {
  shared <- intersect(names(stored), names(current))
  shared[!vapply(shared, function(field) same(stored[[field]], current[[field]]), TRUE)]
}

same_hash <- function(stored, current) {
  stored$hash == current$hash
}

same_but_for_rounding <- function(stored, current) {
  same_hash(stored, current) ||
    (length(stored$sketch) > 0 &&
      length(current$sketch) > 0 &&
      isTRUE(all(abs(stored$sketch - current$sketch) <= rounding_tolerance * stored$sketch[1])))
}

# How far, relatively, single-precision fits can differ between instruction sets.
rounding_tolerance <- 1e-3

# Format 1 kept a short field as it was, and of a long one its length and a weighted sum.
same_as_format_1 <- function(stored, value) {
  if (length(value) > 8) {
    numbers <- if (is.character(value)) {
      as.integer(charToRaw(enc2utf8(paste(value, collapse = "\n"))))
    } else {
      as.double(value)
    }
    value <- list(length(value), sum(numbers * (2 + sin(seq_along(numbers))), na.rm = TRUE))
  }
  isTRUE(all.equal(unlist(stored), as.vector(unlist(value)), tolerance = 1e-10))
}

# Format 1 had the slots of a sparse matrix as its fields.
format_1_fields <- function(value) {
  flatten_fields(rapply(
    unclass(value),
    function(field) if (isS4(field)) attributes(field)[c("i", "p", "x")] else field,
    how = "replace"
  ))
}
