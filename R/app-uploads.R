# The web page's uploaded files, and the choices that their columns give.

largest_upload <- 2e8

# A reactive: NULL before any upload, and then what read_upload() gives, or why it failed.
upload_of <- function(input, id) {
  upload <- shiny::reactiveVal()
  shiny::observeEvent(input[[id]], priority = 2, {
    file <- input[[id]]
    upload(shiny::withProgress(message = "Reading the file", value = 0.3, {
      or_failure(read_upload(file$datapath, file$name))
    }))
  })
  shiny::observeEvent(input[[paste0(id, "_bytes")]], priority = 3, {
    megabytes <- ceiling(input[[paste0(id, "_bytes")]] / 1e6)
    if (megabytes > largest_upload / 1e6) {
      upload(or_failure(refuse(
        "That file has {commas(megabytes)} MB, and the page takes up to {largest_upload / 1e6}.
         Keep fewer features, or plan from R."
      )))
    }
  })
  upload
}

is_workbook <- function(name) grepl("[.]xlsx?$", name, ignore.case = TRUE)

# The call that reads a file of this `name` from its `path`.
reading_call <- function(name, path) {
  if (is_workbook(name)) {
    return(bquote(readxl::read_excel(.(path), guess_max = 1e6, .name_repair = "minimal")))
  }
  if (!grepl("[.](csv|tsv|txt|tab)$", name, ignore.case = TRUE)) {
    refuse("{some(name)} is not a CSV, TSV or Excel file. Save it as one of those.")
  }
  reader <- if (grepl("csv$", name, ignore.case = TRUE)) quote(read.csv) else quote(read.delim)
  call <- as.call(list(
    call("::", quote(utils), reader),
    path,
    check.names = FALSE,
    row.names = NULL,
    fill = FALSE,
    encoding = "UTF-8"
  ))
  # featureCounts and QIIME write a comment above the header.
  call$skip <- if (identical(readBin(path, "raw", 2), charToRaw("# "))) 1
  call
}

# The file's `data`, and the `code` that reads it by its name. A reader warns when it leaves rows
# out, so a warning is a failure, unless it is only that a short file has no line end.
read_upload <- function(path, name) {
  call <- reading_call(name, path)
  advice <- if (is_workbook(name)) {
    "Its first sheet must start with a row that names the columns."
  } else {
    saving_advice
  }
  fail <- function(problem) {
    refuse(c("{some(name)} could not be read as a table.", x = "{problem}", i = advice))
  }
  fail_with <- function(condition) fail(gsub(path, name, conditionMessage(condition), fixed = TRUE))
  data <- withCallingHandlers(
    tryCatch(eval(call), error = fail_with),
    warning = function(condition) {
      if (!grepl("readTableHeader", conditionMessage(condition))) {
        fail_with(condition)
      }
      invokeRestart("muffleWarning")
    }
  )
  if (!all(validUTF8(c(names(data), unlist(Filter(is.character, data)))))) {
    fail("It is not in the UTF-8 encoding.")
  }
  is_titled <- mean(is_blank(names(data))) > 0.5
  if (ncol(data) < 2 || nrow(data) < 2 || is_titled || any(grepl("[;\t]", names(data)))) {
    fail(paste0(
      "It has ",
      counted(nrow(data), "row"),
      " under the header ",
      some(strtrim(names(data), 40)),
      "."
    ))
  }
  call[[2]] <- name
  list(data = data, code = as_code(call))
}

saving_advice <- paste(
  "The first row must name the columns, and every row must be as long. A .csv file needs commas",
  "between its columns (not semicolons), and a .tsv file tabs, both in UTF-8. Or upload it as an",
  "Excel workbook."
)

# The names by which the page offers a sheet's columns, since its own may be blank or repeat.
column_choices <- function(sheet) unique_names(names(sheet), ncol(sheet), "column ")

reading_code <- function(files) {
  paste(names(files), "<-", vapply(files, `[[`, "", "code"), recycle0 = TRUE)
}

no_column <- "(none)"

offer_columns <- function(input, session, uploads) {
  sheet <- shiny::reactive({
    upload <- uploads$sheet()
    shiny::req(if (!rlang::is_condition(upload)) upload$data)
  })
  # Every earlier choice is kept, so that a wrong file in between loses none. The page's own guesses
  # rank below the user's.
  earlier <- new.env()
  offer <- function(id, choices, usual = choices[1]) {
    current <- list(setdiff(shiny::isolate(input[[id]]), no_column))
    own <- earlier[[id]]
    ranked <- if (identical(current[[1]], own$offered)) {
      c(own$ranked, current)
    } else {
      c(current, own$ranked)
    }
    selected <- Find(function(choice) length(choice) > 0 && all(choice %in% choices), ranked) %||%
      usual
    if (length(current[[1]]) == 0 && length(own$offered) > 0) {
      # The user cleared this choice.
      ranked <- list()
      selected <- usual
    }
    assign(id, list(ranked = unique(ranked), offered = setdiff(selected, no_column)), earlier)
    shiny::updateSelectInput(session, id, choices = choices, selected = selected)
  }
  column <- function(id) sheet()[[shiny::req(match(input[[id]], column_choices(sheet())))]]
  shiny::observe(priority = 1, {
    columns <- column_choices(sheet())
    levels <- vapply(sheet(), function(column) length(unique(column[!is_blank(column)])), 0)
    offer("id", columns, columns[which.max(levels * (1 + vapply(sheet(), is_text, NA)))])
    offer("trait", c(no_column, columns), c(columns[levels == 2], no_column)[1])
    offer("subject", c(no_column, columns))
    offer("status", c(no_column, columns))
    offer("covariates", columns, character())
  })
  shiny::observe(offer(
    "event",
    as.character(utils::head(sort(unique(column("status")), TRUE), 20))
  ))
  # Survival times look like any other number, so that choice is left to the user.
  shiny::observe({
    trait <- column("trait")
    kinds <- length(unique(trait[!is_blank(trait)]))
    metric <- if (kinds <= 2) {
      "auc"
    } else if (is_text(trait)) {
      "accuracy"
    } else {
      "r2"
    }
    if (metric != "r2" || shiny::isolate(input$metric) != "concordance") {
      shiny::updateSelectInput(session, "metric", selected = metric)
    }
  })
}
