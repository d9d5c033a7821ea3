# Text in users' tables: labels, and numbers that were read as text.

is_text <- function(column) is.character(column) || is.factor(column)

check_encoding <- function(text) {
  if (!all(validEnc(text))) {
    refuse(c(
      "The text {some(text[!validEnc(text)][1])} is not in R's current encoding.",
      i = "Read the file with its own, as in {.code fileEncoding = \"latin1\"}."
    ))
  }
  text
}

clean_text <- function(values) trimws(check_encoding(as.character(values)))

is_blank <- function(text) {
  is.na(text) | !nzchar(clean_text(text))
}

# In the same order in every locale.
sort_text <- function(text) {
  text[order(enc2utf8(text), method = "radix", na.last = NA)]
}

# Ids as text. A number is written in full, as it was in the file.
as_ids <- function(ids) {
  if (is.numeric(ids)) ifelse(is.na(ids), NA, sprintf("%.0f", as.double(ids))) else clean_text(ids)
}

is_numbering <- function(names) {
  identical(names[1], "1") && identical(names, as.character(seq_along(names)))
}

as_labels <- function(values) {
  text <- clean_text(values)
  levels <- if (is.factor(values)) unique(trimws(levels(values))) else sort_text(unique(text))
  factor(text, levels[!is_blank(levels)])
}

missing_words <- paste0(
  "^[[(<]?(n/?a|n\\.[ad]\\.?|nan|null|missing|unknown|'?[-.?]+|discrepancy|#.+[!?]|#n/a|",
  "not[ _](available|applicable|evaluated|reported|known|recorded))[])>]?$"
)

# A trait or a covariate as it was meant, where `place` is a template for its name. Words for a
# missing value become NA, and labels that differ only in how they were typed are refused.
as_typed <- function(values, place, env = parent.frame()) {
  if (!is_text(values) || inherits(values, "AsIs")) {
    return(values)
  }
  place <- fill_in(place, env)
  text <- clean_text(values)
  labels <- unique(text[!is_blank(text)])
  missing <- labels[grepl(missing_words, tolower(labels)) & !(labels == "-" & "+" %in% labels)]
  if (length(missing) > 0) {
    inform(c(
      "Took {some(missing)} in {place} as missing, in {sum(text %in% missing)} sample{?s}.",
      i = "If that is a category, wrap the column in {.fn I}."
    ))
    values[text %in% missing] <- NA
    labels <- setdiff(labels, missing)
  }
  keys <- gsub(
    "[[:space:]_]|[.]$",
    "",
    utf8::utf8_normalize(labels, map_case = TRUE, map_compat = TRUE)
  )
  # Genotypes are written so.
  twins <- labels[keys == keys[duplicated(keys)][1] & !all(grepl("^(.)\\1$", tolower(labels)))]
  if (sum(!is.na(twins)) > 1) {
    refuse(c(
      "{place} has labels that differ only in case, spacing or how a letter is coded:
       {some(twins)}.",
      i = "Spell them alike. If they are different, wrap the column in {.fn I}."
    ))
  }
  if (is.factor(values) && length(missing) > 0) droplevels(values) else values
}

as_number <- function(text) suppressWarnings(as.numeric(text))

# Whether text is a number in anyone's notation.
looks_numeric <- function(text) {
  !is.na(as_number(gsub("[ ,.'%\u00a0]", "", sub("\u2212", "-", text))))
}

# Numbers that were read as text are numbers. Anything else is refused, with its likely cause.
parse_numbers <- function(column, name, arg, frame = NULL) {
  column <- declare_missing(column)
  if (is.logical(column) || (is.numeric(column) && !inherits(column, "Surv"))) {
    return(column)
  }
  if (!is_text(column)) {
    refuse("Column {.val {name}} of {.arg {arg}} is a {class(column)[1]}, not numbers.")
  }
  text <- clean_text(column)
  numbers <- as_number(text)
  wrong <- which(is.na(numbers) & !is_blank(text) & !text %in% c("NA", "NaN"))
  if (length(wrong) > 0) {
    place <- if (is.null(name)) "{.arg {arg}}" else "Column {.val {name}} of {.arg {arg}}"
    refuse(c(
      paste(
        place,
        "holds {some(strtrim(text[wrong[1]], 40))} in row {wrong[1]}, which is not a number."
      ),
      i = "{text_cause(text, wrong, frame)}"
    ))
  }
  numbers
}

text_cause <- function(text, wrong, frame) {
  value <- text[wrong[1]]
  all_text <- !is.null(frame) && mean(vapply(frame, is_text, TRUE)) > 0.5
  joined <- grepl("[;\t|]|(,.*){3}|[0-9] +[-0-9].* ", value)
  if (joined && (is.null(frame) || all_text) && length(wrong) > length(text) / 2) {
    "The file was read with the wrong separator. Set `sep`, or use read.csv2() or read.delim()."
  } else if (grepl("^[-+]?[0-9.]*,[0-9]+([eE].*)?$", value)) {
    "It has a decimal comma or a thousands separator. Read with `dec = \",\"`, or remove them."
  } else if (all_text && max(wrong) <= 10 && length(wrong) < length(text) / 2) {
    "A title row or a second header was read as data. Read the file with `skip`."
  } else if (grepl(missing_words, tolower(value)) || tolower(value) %in% c("nd", "none")) {
    "It marks a missing value. List it in `na.strings` when you read the file."
  } else if (looks_numeric(value)) {
    "The number is formatted for reading. Save it as a plain number."
  } else if (!joined && length(wrong) < sum(!is_blank(text)) / 2) {
    "Correct that cell, or remove its row if it is a note or a total."
  } else {
    annotation_cause(frame)
  }
}

annotation_cause <- function(frame) {
  cells <- as.list(frame)
  others <- setdiff(seq_along(cells), find_text_ids(cells))
  found <- others[vapply(cells[others], is_text, NA) | has_words(names(cells)[others], locus_words)]
  paste0(
    "Only one text column, of ids, can stand beside the numbers. Remove the annotation columns (",
    some(names(cells)[found], 8),
    "), such as featureCounts and MaxQuant write. Those that describe samples can be `covariates`."
  )
}
