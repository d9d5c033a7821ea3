# Every check on data, once. Each can be overruled alone.
#
# `find` takes the `table` as it was read, or at the stage "samples" the data of a regression. It
# returns a finding(), or NULL. A plan refuses any finding, and a fit those that are `fatal`.

new_check <- function(stage, find, fatal = stage == "table") {
  list(stage = stage, find = find, fatal = fatal)
}

data_checks <- function() {
  list(
    totals = new_check("table", find_totals),
    categories = new_check("table", find_categories),
    row_numbers = new_check("table", find_row_numbers),
    odd_sample = new_check("table", find_odd_sample),
    genotype_code = new_check("table", find_genotype_code),
    mixed_scales = new_check("table", find_mixed_scales),
    trait_column = new_check("samples", find_trait_column, fatal = TRUE),
    giveaway = new_check("samples", find_giveaway),
    copies = new_check("samples", find_copies),
    repeats = new_check("samples", find_repeats),
    wild = new_check("samples", find_wild)
  )
}

# The `problem` and its `remedy` are cli templates. `rows` are the samples concerned, if there are
# any, or a matrix of their pairs.
finding <- function(problem, remedy, rows = NULL, env = parent.frame()) {
  list(problem = fill_in(problem, env), remedy = fill_in(remedy, env), rows = rows)
}

is_overruled <- function(table, check) isTRUE(table$vouched) || check %in% table$overruled

# Returns the findings that did not stop the call. check_data() carries on past those that would.
run_checks <- function(stage, data, table = data, strict = FALSE, checks = names(data_checks())) {
  checks <- Filter(function(check) check$stage == stage, data_checks()[checks])
  run <- function(check, name) {
    found <- if (!is_overruled(table, name)) check$find(data)
    if (is.null(found)) {
      return(NULL)
    }
    message <- c(
      "{found$problem}",
      i = "{found$remedy} If the data are right, give {.code overrule({table$arg}, {some(name)})}."
    )
    fields <- c(found, check = name, fatal = check$fatal)
    if (check$fatal || strict) {
      withRestarts(refuse(message, class = "omicsplan_finding", finding = fields), carry_on = \() {
        NULL
      })
    } else {
      inform(message)
    }
    found
  }
  Filter(length, Map(run, checks, names(checks)))
}

#' @rdname check_data
#' @param checks The names of the checks to overrule.
#' @export
overrule <- function(x, checks) {
  checks <- vapply(checks, check_choice, "", names(data_checks()), "checks", USE.NAMES = FALSE)
  attr(x, "omicsplan_overruled") <- union(attr(x, "omicsplan_overruled"), checks)
  x
}
