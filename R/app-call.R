# From the web page's settings to a call of a planning function. It is built from values and never
# parsed from text, so no name can become code.

page_call <- function(input, files) {
  number <- function(id, scale = 1) page_number(input, id) * scale
  share <- function(id) page_share(page_number(input, id))
  pilot <- if (input$source == "pilot") pilot_arguments(input, files)
  assurance <- if (input$assurance != "half") as.double(input$assurance)
  call_of <- function(name, ...) as.call(c(as.name(name), Filter(Negate(is.null), c(...))))
  if (input$question == "discover") {
    is_own <- !is.null(pilot) && input$effects == "own"
    return(call_of(
      "plan_discovery",
      pilot %||% list(call("assay_model", input$reference)),
      list(
        target = if (is_own) c(genes = number("genes")) else c(power = share("power")),
        fdr = share("fdr"),
        fold_change = if (!is_own) number("fold_change"),
        changed = if (!is_own) share("changed"),
        paired = if (is.null(pilot) && input$paired) number("correlation"),
        reads = if (!is.na(input$reads)) number("reads", 1e6),
        assurance = assurance,
        features = input$features
      )
    ))
  }
  measure <- function(id) stats::setNames(number(paste0(id, "_", input$metric)), input$metric)
  known <- function(...) {
    if (input$metric == "accuracy") {
      refuse("A predictor of three or more classes can be planned only from a pilot.")
    }
    counts <- forecast_of(list(family = family_with_metric(input$metric)))$counted[1]
    counts <- if (length(counts) > 0 && !is.na(counts)) {
      stats::setNames(list(share("share")), counts)
    }
    call_of("known_accuracy", as.list(measure("known")), list(...), counts)
  }
  building <- function(source, ...) {
    call_of(
      "plan_sample_size",
      source,
      list(target = measure("target"), ..., features = input$features)
    )
  }
  if (input$question == "predict") {
    return(building(pilot %||% list(known(n = number("known_n"))), assurance = assurance))
  }
  call_of(
    "plan_validation",
    list(if (is.null(pilot)) known() else building(pilot)),
    list(width = stats::setNames(number("width"), input$metric), assurance = assurance)
  )
}

page_number <- function(input, id) {
  value <- input[[id]]
  if (!isTRUE(is.finite(value))) {
    refuse("One of the boxes is empty, or does not hold a number.")
  }
  as.double(value)
}

page_share <- function(percentage) {
  if (percentage > 0 && percentage < 1) {
    refuse(
      "A box for a percentage holds {percentage}. For {100 * percentage}%, type {100 * percentage}."
    )
  }
  percentage / 100
}

# The table, and the sheet's columns that were chosen, each with the samples' names.
pilot_arguments <- function(input, files) {
  lapply(Filter(rlang::is_condition, files), rlang::cnd_signal)
  if (is.null(files$x)) {
    refuse("Upload your pilot's table, and its sample sheet.")
  }
  sheet <- files$sheet$data
  offered <- if (!is.null(sheet)) column_choices(sheet)
  chosen <- function(id) intersect(setdiff(input[[id]], input$id), offered)
  place <- function(names) if (all(names %in% names(sheet))) names else match(names, offered)
  column <- function(id) bquote(sheet[[.(place(input[[id]]))]])
  columns <- function(id) {
    if (length(chosen(id)) > 0) bquote(sheet[.(place(c(input$id, chosen(id))))])
  }
  y <- columns("trait")
  if (is.null(y) && (input$question != "discover" || input$effects == "own")) {
    refuse(c(
      "Choose the column of the sample sheet that holds the groups or the outcome.",
      i = if (is.null(sheet)) "Upload the sheet first." else "Its columns are {some(offered, 6)}."
    ))
  }
  if (input$question != "discover" && input$metric == "concordance") {
    if (length(chosen("status")) == 0) {
      refuse("Choose the column that says whether each subject had the event.")
    }
    y <- bquote(data.frame(
      id = .(column("id")),
      time = survival::Surv(.(column("trait")), .(column("status")) == .(input$event))
    ))
  }
  Filter(
    length,
    list(
      if (length(input$overruled) > 0) call("overrule", quote(x), input$overruled) else quote(x),
      y = y,
      subject = columns("subject"),
      covariates = columns("covariates"),
      transform = setdiff(input$transform, "auto")
    )
  )
}
