#' Check a screen before believing its calls
#'
#' Asks two questions whose answers are known. First, control guides should change nothing, so each
#' is tested against the other controls as if it were a real target. Second, the guides against a
#' target should change that gene's own expression. Both checks use the permutation test of
#' [test_genes()].
#'
#' @details
#' The variation between control guides is estimated without the guide that is being tested. If
#' there are more than ten control guides, they are tested a tenth at a time. If all the controls
#' have one label, their cells are split into five parts. That still checks the test, but it cannot
#' show whether the guides differ from each other.
#'
#' The controls pass if under 1% of their tests (one for each guide and gene) are significant. The
#' false discovery rate is computed separately for each control guide, so that many inert guides
#' cannot hide one that has an effect. The targets' own genes were chosen in advance, so their false
#' discovery rate is computed over those tests alone.
#'
#' @inheritParams fit_gsfa
#' @param own_genes The gene that each target should change, as a vector named by target or as a
#'   table with both columns. By default it is the gene whose name is in the label, as in `"STAT1"`,
#'   `"STAT1g2"`, `"sgSTAT1"` or `"STAT1_TSS"`.
#' @param x,object The result of `check_screen()`.
#' @param what `"controls"` or `"targets"`. By default `tidy()` gives both, and `autoplot()` draws
#'   the controls.
#' @param ... Must be empty.
#' @return An object that prints whether the screen passed. `tidy()` gives the same columns as
#'   [test_genes()], and a column `check`. That is `"control"` for the test of a control guide on
#'   any gene, and `"target"` for the test of a target on its own gene. `autoplot()` draws the
#'   controls' p-values against those expected by chance, or each target's effect on its own gene.
#' @examples
#' set.seed(1) # synthetic counts, in which each target halves its own gene
#' guide <- sample(c("gene1", "gene2", "NT1", "NT2", "NT3"), 1000, TRUE)
#' genes <- paste0("gene", 1:50)
#' counts <- matrix(rpois(50000, 4 - 2 * outer(guide, genes, "==")), 1000)
#' colnames(counts) <- genes
#' check <- check_screen(normalize_counts(counts), guide, control = c("NT1", "NT2", "NT3"))
#' check
#' tidy(check, "targets")
#' autoplot(check)
#' @export
check_screen <- function(y, guides, control, own_genes = NULL, assay = NULL, threads = NULL) {
  if (missing(control) || is.null(control) || is.null(guides)) {
    refuse("A check needs {.arg guides}, and the names of the {.arg control} guides.")
  }
  screen <- read_screen(y, guides, control, assay = assay, threads = threads)
  job <- new_job(threads, "Checking")
  tests <- run_gene_test("permutation", screen, job)
  report_constant(screen$genes, tests$constant)
  targets <- test_table(tests)
  own <- find_own_genes(colnames(tests$effect), screen$genes, own_genes)
  targets <- targets[which(targets$gene == own[targets$guide]), ]
  targets$fdr <- stats::p.adjust(targets$p_value, "BH")
  controls <- test_controls(screen, job)
  controls <- controls[controls$gene %in% screen$genes[!tests$constant], ]
  controls$fdr <- stats::ave(controls$p_value, controls$guide, FUN = function(p_value) {
    stats::p.adjust(p_value, "BH")
  })
  structure(
    list(
      controls = controls,
      targets = targets,
      unmeasured = names(own)[is.na(own)],
      one_control = sum(Matrix::colSums(screen$control_guides) > 0) == 1
    ),
    class = "omicsplan_screen_check"
  )
}

test_controls <- function(screen, job) {
  guides <- keep_rows(screen$control_guides, reference_cells(screen))
  guides <- guides[, Matrix::colSums(guides) > 0, drop = FALSE]
  if (ncol(guides) == 1) {
    cells <- guides@i + 1
    parts <- paste0(colnames(guides), ", part ", seq_len(min(5, length(cells))))
    guides <- indicator_matrix(cells, rep_len(seq_along(parts), length(cells)), nrow(guides), parts)
  }
  if (ncol(guides) < 2) {
    refuse("The control has too few cells to be checked.")
  }
  tables <- lapply(split(colnames(guides), (seq_len(ncol(guides)) - 1) %% 10), function(held) {
    parts <- screen_guides(
      list(values = guides),
      seq_len(nrow(guides)),
      setdiff(colnames(guides), held)
    )
    screen[names(parts)] <- parts
    test_table(run_gene_test("permutation", screen, job))
  })
  vctrs::vec_rbind(!!!unname(tables))
}

find_own_genes <- function(targets, genes, given) {
  if (!is.null(given)) {
    if (is_frame(given) && ncol(given) == 2) {
      given <- lapply(as_frame(given), as.character)
      key <- if (any(given[[1]] %in% targets)) 1 else 2
      given <- stats::setNames(given[[3 - key]], given[[key]])
    }
    if (!any(targets %in% names(given))) {
      refuse("{.arg own_genes} must be named by target, such as {some(targets)}.")
    }
    own <- as.character(given[match(targets, names(given))])
    return(stats::setNames(genes[match(own, genes)], targets))
  }
  bare <- sub("^(sg|g)[_.-]?(?=[A-Z])", "", targets, perl = TRUE)
  spellings <- list(
    targets,
    bare,
    sub("([_. -]?s?g|[_. -])[0-9]+$", "", bare),
    sub("[_ ].*", "", bare)
  )
  found <- Reduce(
    function(own, spelling) ifelse(is.na(own), match(spelling, genes), own),
    spellings,
    rep(NA_integer_, length(targets))
  )
  stats::setNames(genes[found], targets)
}

#' @rdname check_screen
#' @export
tidy.omicsplan_screen_check <- function(x, what = NULL, ...) {
  check_no_dots(...)
  tables <- list(control = x$controls, target = x$targets)
  chosen <- if (is.null(what)) {
    TRUE
  } else {
    check_choice(what, c("controls", "targets")) == c("controls", "targets")
  }
  vctrs::vec_rbind(!!!tables[chosen], .names_to = "check")
}

#' @export
print.omicsplan_screen_check <- function(x, ...) {
  called <- x$controls$fdr < 0.05
  say(
    "Controls ",
    if (mean(called) < 0.01) "pass" else "FAIL",
    ": ",
    commas(sum(called)),
    " of ",
    commas(length(called)),
    " pairs are called at an FDR of 0.05, in ",
    length(unique(x$controls$guide[called])),
    " of ",
    length(unique(x$controls$guide)),
    if (x$one_control) " parts of the one control label." else " control guides.",
    if (mean(called) >= 0.01) " Look for a batch or another covariate to give normalize_counts()."
  )
  missed <- x$targets$guide[x$targets$fdr >= 0.05]
  if (nrow(x$targets) > 0) {
    say(
      nrow(x$targets) - length(missed),
      " of ",
      nrow(x$targets),
      " targets are called on their own gene",
      if (length(missed) > 0) paste0("; not ", some(missed, 6)),
      "."
    )
  }
  raised <- x$targets$guide[x$targets$fdr < 0.05 & x$targets$effect > 0]
  if (length(raised) > 0) {
    say("The own gene goes up for ", some(raised, 6), ", as only an activating guide's should.")
  }
  if (length(x$unmeasured) > 0) {
    say("No own gene is in the data for ", some(x$unmeasured), "; see `own_genes`.")
  }
  invisible(x)
}
