# Drives run_app() in headless Chromium. Both stop when the calling test ends.
local_page <- function(width = 1250, env = parent.frame()) {
  port <- httpuv::randomPort()
  server <- callr::r_bg(function(port) omicsplan::run_app(port, FALSE), list(port), stdout = NULL)
  withr::defer(server$kill(), env)
  flags <- c(
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
    if (Sys.info()[["effective_user"]] == "root") "--no-sandbox"
  )
  withr::local_options(chromote.timeout = 60, .local_envir = env)
  browser <- chromote::Chromote$new(chromote::Chrome$new(args = flags))
  withr::defer(browser$close(), env)
  tab <- browser$new_session(width = width, height = 900)
  said <- character()
  wait_until(function() {
    said <<- c(said, server$read_error_lines())
    any(grepl("Listening on", said))
  })
  page <- list(tab = tab, server = server, said = said, port = port)
  tab$Page$navigate(paste0("http://127.0.0.1:", port))
  page_shows(page, "answer", "samples")
  page
}

wait_until <- function(holds, seconds = 40) {
  deadline <- Sys.time() + seconds
  while (!isTRUE(holds()) && Sys.time() < deadline) {
    Sys.sleep(0.05)
  }
  isTRUE(holds())
}

# `...` fill the script's %s as JSON.
page_run <- function(page, script, ...) {
  values <- lapply(list(...), jsonlite::toJSON, auto_unbox = TRUE)
  page$tab$Runtime$evaluate(do.call(sprintf, c(script, values)), returnByValue = TRUE)$result$value
}

page_text <- function(page, id) page_run(page, "document.getElementById(%s)?.innerText ?? ''", id)

page_shows <- function(page, id, text) {
  wait_until(function() grepl(text, page_text(page, id), fixed = TRUE))
  testthat::expect_match(page_text(page, id), text, fixed = TRUE)
}

page_set <- function(page, ...) {
  settings <- list(...)
  for (id in names(settings)) {
    page_run(
      page,
      "{ const box = $('#' + %s), value = %s;
         box.data('shiny-input-binding').setValue(box[0], value);
         (box.is('div') ? box.find('input:checked') : box).trigger('change'); }",
      id,
      settings[[id]]
    )
  }
}

page_view <- function(page, view) page_run(page, "$('a[data-value=' + %s + ']').click(), 0", view)

page_upload <- function(page, id, file) {
  node <- page$tab$DOM$querySelector(page$tab$DOM$getDocument()$root$nodeId, paste0("#", id))
  page$tab$DOM$setFileInputFiles(list(file), node$nodeId)
}

page_download <- function(page, id, file) {
  address <- function() page_run(page, "document.getElementById(%s).href", id)
  wait_until(function() grepl("download", address()))
  utils::download.file(address(), file, quiet = TRUE, mode = "wb")
  file
}
