# What the web page shows. It opens on a plan that needs no data.

app_page <- function() {
  questions <- c(
    "Find changed features" = "discover",
    "Build a predictor" = "predict",
    "Validate a predictor" = "validate"
  )
  shiny::fluidPage(
    title = "omicsplan",
    lang = "en",
    shiny::includeCSS(package_file("app", "page.css")),
    shiny::includeScript(package_file("app", "page.js")),
    shiny::h1("How many samples do I need?"),
    shiny::radioButtons("question", "What will the study do?", questions, inline = TRUE),
    shiny::sidebarLayout(
      shiny::sidebarPanel(
        shown_if(
          "input.question != 'discover'",
          choice_input("metric", "What do you predict?", outcome_metrics)
        ),
        data_inputs(),
        discovery_inputs(),
        predictor_inputs(),
        shared_inputs()
      ),
      shiny::mainPanel(answer_outputs())
    )
  )
}

outcome_metrics <- c(
  "Two classes (AUC)" = "auc",
  "A number (R-squared)" = "r2",
  "Survival (concordance)" = "concordance",
  "Three or more classes (accuracy)" = "accuracy"
)

# Shown only while a condition in JavaScript holds.
shown_if <- function(condition, ...) shiny::conditionalPanel(condition, ...)

choice_input <- function(id, label, choices = no_column, ...) {
  shiny::selectInput(id, label, choices, ..., selectize = FALSE)
}

number_input <- function(id, label, value, step, help = NULL) {
  list(
    shiny::numericInput(id, label, value, min = 0, step = step),
    if (!is.null(help)) shiny::helpText(help)
  )
}

data_inputs <- function() {
  kinds <- c("auto", names(measurement_kinds))
  names(kinds) <- capitalise(c(
    "tell from the values",
    vapply(measurement_kinds, `[[`, "", "label")
  ))
  upload <- function(id, label) {
    shiny::fileInput(id, label, accept = c(".csv", ".tsv", ".txt", ".xlsx", ".xls"))
  }
  list(
    shiny::radioButtons(
      "source",
      "Do you have pilot data?",
      c(No = "none", Yes = "pilot"),
      inline = TRUE
    ),
    shown_if(
      "input.source == 'pilot'",
      upload("table", "The table of features by samples (CSV, TSV or Excel)"),
      upload("sheet", "The sample sheet, with a row for each sample"),
      choice_input("id", "Column of sample names"),
      choice_input("trait", "Column of the groups, the outcome or the survival time"),
      shown_if(
        "input.question != 'discover' && input.metric == 'concordance'",
        choice_input("status", "Column that says who had the event"),
        choice_input("event", "The value that marks an event")
      ),
      choice_input("subject", "Column of subjects, if some gave several samples"),
      shiny::selectInput(
        "covariates",
        "Columns to adjust for, such as batch",
        NULL,
        multiple = TRUE
      ),
      shiny::tags$details(
        shiny::tags$summary("If the data were misread"),
        choice_input("transform", "What the table holds", kinds),
        shiny::selectInput("overruled", "Checks to overrule", names(data_checks()), multiple = TRUE)
      )
    )
  )
}

discovery_inputs <- function() {
  shown_if(
    "input.question == 'discover'",
    shown_if(
      "input.source == 'none'",
      choice_input(
        "reference",
        "Which is most like your samples?",
        assay_model()$reference,
        selected = "human tumour"
      ),
      shiny::checkboxInput("paired", "Each subject gives a sample of both conditions"),
      shown_if(
        "input.paired",
        number_input("correlation", "Correlation between a subject's samples", 0.3, 0.1)
      )
    ),
    shown_if(
      "input.source == 'pilot'",
      shiny::radioButtons(
        "effects",
        "How large are the changes?",
        c("I will state them" = "stated", "As in my pilot" = "own")
      )
    ),
    shown_if(
      "input.source == 'none' || input.effects == 'stated'",
      number_input("fold_change", "Fold change to find", 2, 0.1),
      number_input("changed", "Features that change (%)", 10, 1),
      number_input(
        "power",
        "Power (%)",
        80,
        5,
        "The share of the changed features that you want to find."
      )
    ),
    shown_if(
      "input.source == 'pilot' && input.effects == 'own'",
      number_input("genes", "Number of features to find", 100, 50)
    ),
    number_input("fdr", "False discovery rate (%)", 5, 1),
    number_input(
      "reads",
      "Millions of reads for each sample or cell",
      NA,
      5,
      "Leave it empty for the depth of the pilot or the reference."
    )
  )
}

predictor_inputs <- function() {
  # Each measure has boxes of its own, since a good value of one is absurd for another.
  of_metric <- function(metric, known, target) {
    noun <- metric_noun(metric)
    shown_if(
      sprintf("input.metric == '%s'", metric),
      shown_if(
        "input.source == 'none' && input.metric != 'accuracy'",
        number_input(
          paste0("known_", metric),
          paste("The", noun, "that is known"),
          known,
          0.01,
          "From an earlier study like yours, on samples that its model had not seen."
        )
      ),
      shown_if(
        "input.question == 'predict' || input.source == 'pilot'",
        number_input(paste0("target_", metric), paste("The", noun, "that you want"), target, 0.01)
      )
    )
  }
  shown_if(
    "input.question != 'discover'",
    unname(Map(of_metric, outcome_metrics, c(0.85, 0.4, 0.72, NA), c(0.8, 0.3, 0.68, 0.7))),
    shown_if(
      "input.source == 'none'",
      shown_if(
        "input.question == 'predict'",
        number_input("known_n", "Subjects in that study", 400, 50)
      ),
      shown_if(
        "input.metric != 'r2'",
        number_input("share", "Cases, or subjects with an event (%)", 30, 5)
      )
    ),
    shown_if(
      "input.question == 'validate'",
      number_input(
        "width",
        "Width of its 95% confidence interval",
        0.1,
        0.01,
        "A width of 0.1 is 0.05 on each side."
      )
    )
  )
}

shared_inputs <- function() {
  chances <- c("About half (a typical study)" = "half", "80%" = "0.8", "90%" = "0.9")
  list(
    choice_input("assurance", "Chance that your one study meets the target", chances),
    shown_if(
      "input.question != 'validate'",
      shiny::textInput("features", "What do you measure?", "genes")
    )
  )
}

answer_outputs <- function() {
  list(
    shiny::uiOutput("answer", "aria-live" = "polite"),
    shown_if(
      "output.has_plan",
      shiny::plotOutput("figure", height = 360),
      shiny::div(
        class = "downloads",
        shiny::downloadButton("html", "Report as a web page", class = "btn-primary"),
        shiny::downloadButton("word", "Report for Word")
      )
    ),
    shiny::tabsetPanel(
      id = "view",
      shiny::tabPanel("Paragraph", value = "paragraph", shiny::uiOutput("paragraph")),
      shiny::tabPanel("Other sizes", value = "sizes", shiny::tableOutput("sizes")),
      shiny::tabPanel("What if?", value = "assumptions", shiny::tableOutput("assumptions")),
      shiny::tabPanel("How the data were read", value = "reading", shiny::uiOutput("reading")),
      shiny::tabPanel("R code", value = "code", shiny::verbatimTextOutput("code"))
    )
  )
}
