#' Plan a study on a web page
#'
#' Opens a page in your browser that asks about your study in plain words, and answers with
#' [plan_discovery()], [plan_sample_size()] or [plan_validation()]. It offers the report of
#' [write_report()], and shows the R code for what you chose. The page runs on your own machine and
#' listens only there, so your data go nowhere else. Press Esc or Ctrl+C in R to stop it.
#'
#' You can plan with no data, or upload a pilot as two files of up to 200 MB, each a CSV, TSV or
#' Excel file (its first sheet is read):
#' * **The table** has a row for each feature and a column for each sample, or the other way round,
#'   with their names in the first row and column.
#' * **The sample sheet** has a row for each sample, a column of the same sample names, and columns
#'   such as the group, the subject and the batch.
#'
#' The page needs the packages shiny, rmarkdown and readxl.
#'
#' @param port The port to listen on. By default, a free one.
#' @param browse Whether to open the page in your browser.
#' @return Nothing. It runs until you stop it.
#' @examplesIf interactive()
#' run_app()
#' @export
run_app <- function(port = NULL, browse = interactive()) {
  need_packages(c("shiny", "rmarkdown", "readxl"), "The web page")
  withr::local_options(shiny.maxRequestSize = largest_upload)
  shiny::runApp(
    shiny::shinyApp(app_page(), app_server),
    port = if (!is.null(port)) check_count(port, upper = 65535),
    launch.browser = check_flag(browse),
    host = "127.0.0.1"
  )
  invisible()
}

app_server <- function(input, output, session) {
  memory <- new.env()
  uploads <- list(x = upload_of(input, "table"), sheet = upload_of(input, "sheet"))
  offer_columns(input, session, uploads)
  # The files that the plan reads, and the data frames of them by the names that its code uses.
  files <- shiny::reactive({
    if (input$source == "pilot") Filter(length, lapply(uploads, function(upload) upload()))
  })
  run <- function(call) {
    force(call)
    with_memory(memory, quietly(eval(call, lapply(files(), `[[`, "data"), environment(app_server))))
  }
  result <- shiny::reactive({
    shiny::withProgress(message = "Planning", value = 0.3, {
      or_failure({
        plan <- run(page_call(input, files()))
        plan$reading_code <- reading_code(files())
        plan
      })
    })
  })
  plan <- shiny::reactive({
    shiny::req(!rlang::is_condition(result()))
    result()
  })
  checked <- shiny::reactive({
    shiny::req(files()$x)
    or_failure(run(as.call(c(quote(check_data), pilot_arguments(input, files())))))
  })
  show_plan(output, result, plan)
  show_reading(output, plan, checked, files)
}

or_failure <- function(code) tryCatch(code, error = identity)

failure_box <- function(failure) {
  shiny::div(
    class = "alert alert-warning",
    role = "alert",
    in_plain_names(cli::ansi_strip(rlang::cnd_message(failure)))
  )
}

show_plan <- function(output, result, plan) {
  output$has_plan <- shiny::reactive(!rlang::is_condition(result()))
  shiny::outputOptions(output, "has_plan", suspendWhenHidden = FALSE)
  output$answer <- shiny::renderUI({
    if (rlang::is_condition(result())) {
      return(failure_box(result()))
    }
    kind <- plan_kind(plan())
    list(
      shiny::h2(kind$answer(plan())),
      shiny::p(kind$aim(plan())),
      if (!is.null(plan()[["trait"]]) && has_pilot(plan())) {
        shiny::p(paste0("The outcome is ", trait_words(plan()), "."))
      }
    )
  })
  output$figure <- shiny::renderPlot(
    autoplot(plan()) + ggplot2::labs(title = NULL, subtitle = NULL),
    res = 84,
    alt = "The forecast against the size of the study"
  )
  output$paragraph <- shiny::renderUI({
    paragraphs <- format(plan())
    list(shiny::tags$blockquote(paragraphs[1]), lapply(paragraphs[-1], shiny::p))
  })
  output$sizes <- shiny::renderTable(plan_kind(plan())$sizes(plan()))
  output$assumptions <- shiny::renderTable(plan_kind(plan())$assumptions(plan()))
  output$code <- shiny::renderText(plan_script(plan()))
  download <- function(name) shiny::downloadHandler(name, function(file) write_report(plan(), file))
  output$html <- download("plan.html")
  output$word <- download("plan.docx")
}

show_reading <- function(output, plan, checked, files) {
  output$reading <- shiny::renderUI({
    if (is.null(files()$x)) {
      return(lapply(reading_words(plan()), shiny::p))
    }
    if (rlang::is_condition(checked())) {
      return(shiny::p("The files could not be read, for the reason above."))
    }
    list(
      lapply(sub("^[*] ", "", in_plain_names(check_words(checked()))), shiny::p),
      shiny::plotOutput("samples", height = 340)
    )
  })
  output$samples <- shiny::renderPlot(
    autoplot(shiny::req(if (!rlang::is_condition(checked())) checked())),
    res = 84,
    alt = "The samples, on their first two principal components"
  )
}
