# The web page's uploaded files, and the choices that their columns give.

largest_upload <- 2e8

# A reactive: NULL before any upload, and then the file's `name` and `data`, or why it has none.
upload_of <- function(input, id) {
  upload <- shiny::reactiveVal()
  shiny::observeEvent(input[[id]], priority = 2, {
    file <- input[[id]]
    upload(shiny::withProgress(message = "Reading the file", value = 0.3, {
      or_failure(list(name = file$name, data = read_upload(file$datapath, file$name)))
    }))
  })
  shiny::observeEvent(input[[paste0(id, "_bytes")]], priority = 3, {
    megabytes <- ceiling(input[[paste0(id, "_bytes")]] / 1e6)
    if (megabytes > largest_upload / 1e6) {
      upload(or_failure(refuse(
        "That file has {commas(megabytes)} MB, and the page takes up to {largest_upload / 1e6}. Keep fewer features, or plan from R."
      )))
    }
  })
  upload
}

# The call that reads a file of this `name` from its `path`.
reading_call <- function(name, path = name) {
  if (grepl("[.]xlsx?$", name, ignore.case = TRUE)) {
    bquote(readxl::read_excel(.(path), guess_max = 1e6, .name_repair = "minimal"))
  } else if (grepl("[.](csv|tsv|txt|tab)$", name, ignore.case = TRUE)) {
    reader <- if (grepl("csv$", name, ignore.case = TRUE)) quote(read.csv) else quote(read.delim)
    as.call(list(
      call("::", quote(utils), reader),
      path,
      check.names = FALSE,
      row.names = NULL,
      fill = FALSE,
      encoding = "UTF-8"
    ))
  } else {
    refuse("{some(name)} is not a CSV, TSV or Excel file. Save it as one of those.")
  }
}

# A reader warns when it leaves rows out, so a warning is a failure, unless it is only that a short
# file has no line end.
read_upload <- function(path, name) {
  call <- reading_call(name, path)
  fail <- function(condition) {
    cause <- gsub(path, name, conditionMessage(condition), fixed = TRUE)
    refuse(c("{some(name)} could not be read as a table.", x = "{cause}", i = saving_advice))
  }
  data <- withCallingHandlers(tryCatch(eval(call), error = fail), warning = function(condition) {
    if (grepl("readTableHeader", conditionMessage(condition))) {
      invokeRestart("muffleWarning")
    }
    fail(condition)
  })
  if (!all(validUTF8(c(names(data), unlist(Filter(is.character, data)))))) {
    refuse(c("{some(name)} is not in the UTF-8 encoding.", i = saving_advice))
  }
  if (ncol(data) < 2 || nrow(data) < 2 || any(grepl("[;\t]", names(data)))) {
    refuse(c(
      "{some(name)} was read as {nrow(data)} row{?s} under the header {some(strtrim(names(data), 40))}.",
      i = saving_advice
    ))
  }
  data
}

saving_advice <- paste(
  "The first row must name the columns, and every row must be as long. A .csv file needs commas",
  "between its columns (not semicolons), and a .tsv file tabs, both in UTF-8. Or upload it as an",
  "Excel workbook."
)

# The names by which the page offers a sheet's columns, since its own may be blank or repeat.
column_choices <- function(sheet) unique_names(names(sheet), ncol(sheet), "column ")

reading_code <- function(files) {
  vapply(
    names(files),
    \(name) paste(name, "<-", as_code(reading_call(files[[name]]$name))),
    "",
    USE.NAMES = FALSE
  )
}

no_column <- "(none)"

# A choice is kept when the new sheet has that column too, and a bad upload changes none.
offer_columns <- function(input, session, uploads) {
  sheet <- shiny::reactive({
    upload <- uploads$sheet()
    shiny::req(if (!rlang::is_condition(upload)) upload$data)
  })
  offer <- function(id, choices, usual = choices[1]) {
    kept <- intersect(shiny::isolate(input[[id]]), setdiff(choices, no_column))
    shiny::updateSelectInput(
      session,
      id,
      choices = choices,
      selected = if (length(kept) > 0) kept else usual
    )
  }
  shiny::observe(priority = 1, {
    columns <- column_choices(sheet())
    levels <- vapply(sheet(), function(column) length(unique(column[!is_blank(column)])), 0)
    offer("id", columns, columns[which.max(levels * (1 + vapply(sheet(), is_text, NA)))])
    offer("trait", c(no_column, columns), c(columns[levels == 2], no_column)[1])
    offer("subject", c(no_column, columns))
    offer("status", c(no_column, columns))
    offer("covariates", columns, character())
  })
  shiny::observe({
    status <- shiny::req(match(input$status, column_choices(sheet())))
    offer("event", as.character(utils::head(sort(unique(sheet()[[status]]), TRUE), 20)))
  })
}
