#' Write a plan as a report
#'
#' Writes one self-contained file that you can attach to a grant or send to a reviewer. It has the
#' answer, a paragraph for the proposal, the figure, a table of sizes, how the answer moves with
#' each assumption, how the data were read, the method with its formula and sources, how well that
#' method did on real data, and the R code that repeats the plan. It holds none of your data.
#'
#' It needs the rmarkdown package and pandoc, which comes with RStudio.
#'
#' @param x A plan from [plan_discovery()], [plan_sample_size()], [plan_validation()] or
#'   [plan_screen()].
#' @param file The file to write, ending in `.html` for a web page or `.docx` for Word. A file of
#'   that name is replaced.
#' @return The path of the file, invisibly.
#' @seealso [plan_summary] for the same tables in R, and [run_app()].
#' @examplesIf requireNamespace("rmarkdown", quietly = TRUE) && rmarkdown::pandoc_available()
#' plan <- plan_discovery(assay_model("human tumour"), fold_change = 2, target = c(power = 0.8))
#' write_report(plan, tempfile(fileext = ".html"))
#' @export
write_report <- function(x, file) {
  check_class(x, "omicsplan_plan", "one of the planning functions, such as plan_discovery()")
  if (!rlang::is_string(file) || !grepl("[.](html?|docx)$", file, ignore.case = TRUE)) {
    refuse("{.arg file} must be a name that ends in {.val .html}, or {.val .docx} for Word.")
  }
  need_packages("rmarkdown", "A report")
  if (!rmarkdown::pandoc_available()) {
    refuse("A report needs pandoc. It comes with RStudio, or can be installed on its own.")
  }
  folder <- withr::local_tempdir()
  ggplot2::ggsave(file.path(folder, "figure.png"), autoplot(x), width = 7, height = 4.4, dpi = 150)
  source <- file.path(folder, "report.md")
  writeLines(enc2utf8(report_markdown(x)), source, useBytes = TRUE)
  # Else an escaped bracket would open a formula.
  extensions <- "-tex_math_single_backslash"
  format <- if (grepl("docx$", file, ignore.case = TRUE)) {
    rmarkdown::word_document(md_extensions = extensions)
  } else {
    rmarkdown::html_document(
      theme = NULL,
      highlight = NULL,
      mathjax = NULL,
      md_extensions = extensions,
      pandoc_args = "--mathml",
      css = package_file("app", "report.css")
    )
  }
  made <- rmarkdown::render(source, format, quiet = TRUE)
  if (dir.exists(file) || !suppressWarnings(file.copy(made, file, overwrite = TRUE))) {
    refuse("Could not write {some(file)}. Check that its folder exists, and that it is not open.")
  }
  invisible(file)
}

need_packages <- function(packages, what) {
  lacking <- packages[!vapply(packages, is_installed, NA)]
  if (length(lacking) > 0) {
    refuse(c(
      "{what} needs {listed(lacking)}.",
      i = "Run {.code install.packages({as_code(lacking)})}."
    ))
  }
}

is_installed <- function(package) requireNamespace(package, quietly = TRUE)

report_markdown <- function(plan) {
  kind <- plan_kind(plan)
  brief <- summary(plan)
  paragraphs <- format(plan)
  tested <- kind$backtest(plan)
  c(
    paste0("---\ntitle: ", kind$title, "\nlang: en-GB\n---"),
    "## The answer",
    paste0("**", plain_text(brief$answer), ".** ", plain_text(brief$aim)),
    '![](figure.png){width=100% alt="The forecast against the size of the study"}',
    "## A paragraph for the proposal",
    paste(">", plain_text(paragraphs[1])),
    plain_text(paragraphs[-1]),
    "## Other sizes",
    markdown_table(brief$sizes),
    "## How the answer moves with each assumption",
    if (nrow(brief$assumptions) > 1) {
      c("Each row changes one thing, and keeps the rest.", markdown_table(brief$assumptions))
    } else {
      "No size is named that could move, as the plan has no target or its pilot no clear signal."
    },
    "## How the data were read",
    plain_text(reading_words(plan)),
    "## The method",
    paste(readLines(package_file("methods", paste0(kind$method, ".md"))), collapse = "\n"),
    "## How well the method does on real data",
    plain_text(paste(tested$words, collapse = " ")),
    markdown_table(tested[["table"]]),
    "## The R code that repeats this plan",
    # An indented block ends only where its indent does, whatever it holds.
    paste0("    ", unlist(strsplit(plan_script(plan), "[\r\n]")), collapse = "\n"),
    plain_text(paste(
      credit_sentence(plan),
      "Its methods and performance vignettes have the details."
    ))
  ) |>
    paste(collapse = "\n\n")
}

# Any ASCII punctuation may be escaped in Markdown, so a name can start no markup or HTML.
plain_text <- function(text) {
  gsub("([!-/:-@\\[-`{-~])", "\\\\\\1", gsub("\\s+", " ", text), perl = TRUE)
}

markdown_table <- function(table) {
  if (is.null(table)) {
    return(NULL)
  }
  cells <- rbind(names(table), as.matrix(table))
  # Word takes the columns' widths from the rule under the header.
  rule <- strrep("-", pmax(apply(nchar(cells[-1, , drop = FALSE], "bytes"), 2, max), 14))
  cells[] <- plain_text(cells)
  rows <- rbind(cells[1, ], paste0(":", rule), cells[-1, , drop = FALSE])
  paste("|", apply(rows, 1, paste, collapse = " | "), "|", collapse = "\n")
}

plan_script <- function(plan) {
  if (is.null(plan[["code"]])) {
    return("# The plan was saved by a release that did not keep its code.")
  }
  lines <- c(
    "library(omicsplan)",
    plan[["reading_code"]],
    paste("plan <-", plan$code),
    'write_report(plan, "plan.html")'
  )
  paste(lines, collapse = "\n")
}

reading_words <- function(plan) {
  reading <- plan[["reading"]]
  if (!is.null(plan[["assay"]])) {
    paste0("No pilot data were used. The variances come from ", assay_words(plan$assay), ".")
  } else if (!is.null(plan[["validated"]]) && is.null(reading)) {
    paste0(
      "No table of data was read. The model's accuracy is expected ",
      plan$validated$source,
      "."
    )
  } else if (isTRUE(plan[["from_pilot"]])) {
    paste0(
      "The pilot is a fitted screen of ",
      counted(plan$guides, screen_unit(plan)),
      " and ",
      feature_count(plan),
      "."
    )
  } else if (!is.null(plan[["samples"]])) {
    c(pilot_reading(plan), in_plain_names(reading$notes))
  } else if (!is.null(plan[["known"]])) {
    paste0("No pilot data were used. The plan rests on ", known_words(plan$known), ".")
  } else {
    "No pilot data were used."
  }
}

# For readers who never saw the arguments.
in_plain_names <- function(text) {
  nouns <- c(
    x = "table",
    y = "outcome",
    subject = "column of subjects",
    covariates = "sheet of covariates"
  )
  for (arg in names(nouns)) {
    text <- gsub(paste0("(^|[.*] )`", arg, "`"), paste0("\\1The ", nouns[[arg]]), text)
    text <- gsub(paste0("`", arg, "`"), paste("the", nouns[[arg]]), text, fixed = TRUE)
  }
  text
}

pilot_reading <- function(plan) {
  reading <- plan[["reading"]]
  paste0(
    "The pilot has ",
    counted(plan$samples, "sample"),
    if (!is.null(plan[["subjects"]])) paste(" from", counted(plan$subjects, "subject")),
    if (!is.null(plan[["genes"]])) paste(", with", feature_count(plan), "that vary"),
    ".",
    if (!is.null(reading)) paste0(" The table was read as ", kind_of(reading)$label, "."),
    if (length(plan[["classes"]]) > 0) paste0(" The groups are ", some(plan$classes, 10), "."),
    if (length(plan[["wild"]]) > 0) {
      paste0(" Left out, as far from all other samples: ", some(plan$wild), ".")
    }
  )
}
