report_text <- function(plan) {
  file <- write_report(plan, withr::local_tempfile(fileext = ".html"))
  page <- xml2::read_html(file)
  expect_match(xml2::xml_attr(xml2::xml_find_all(page, "//img"), "src"), "^data:image/png")
  expect_gt(length(xml2::xml_find_all(page, "//math")), 0)
  gsub("\\s+", " ", xml2::xml_text(page))
}

skip_without_reports <- function() {
  skip_if_not_installed("rmarkdown")
  skip_if_not_installed("xml2")
  skip_if_not(rmarkdown::pandoc_available())
}

pilot <- example_pilot(samples = 60)
published <- known_accuracy(auc = 0.85, n = 400, cases = 0.3)
plans <- list(
  plan_discovery(assay_model("cell lines"), fold_change = 2, target = c(power = 0.8)),
  plan_discovery(pilot$x, pilot$y, target = c(genes = 40)),
  plan_sample_size(pilot$x, pilot$y, target = c(r2 = 0.6)),
  plan_sample_size(published, target = c(auc = 0.8), assurance = 0.8),
  plan_sample_size(
    regression_model(cov_ar1(20), beta_pattern(20, 3)),
    n = c(30, 60),
    replicates = 10
  ),
  plan_validation(published, width = c(auc = 0.1, sensitivity = 0.2)),
  plan_screen(screen_model(genes = 40, factors = 2, effect = 0.8), c(30, 90), replicates = 2)
)

test_that("every kind of plan has a report with its answer, paragraph and figure", {
  skip_without_reports()
  for (plan in plans) {
    text <- report_text(plan)
    expect_match(text, summary(plan)$answer, fixed = TRUE)
    expect_match(text, format(plan)[1], fixed = TRUE)
  }
  word <- write_report(plans[[1]], withr::local_tempfile(fileext = ".docx"))
  expect_true("word/document.xml" %in% utils::unzip(word, list = TRUE)$Name)
  expect_refusal(write_report(plans[[1]], "plan.pdf"), "html.*docx")
  expect_refusal(write_report(plans[[1]], file.path(tempfile(), "plan.html")), "folder exists")
})

test_that("plans that earlier releases saved have a summary", {
  saved <- lapply(c("plans-1", "plans-2", "screen-plan-1"), function(name) {
    readRDS(test_path("fixtures", paste0(name, ".rds")))
  })
  plans_in <- function(value) {
    if (inherits(value, "omicsplan_plan")) {
      list(value)
    } else if (is.list(value)) {
      do.call(c, lapply(value, plans_in))
    }
  }
  saved <- plans_in(saved)
  expect_gt(length(saved), 4)
  for (plan in saved) {
    expect_output(print(summary(plan)), "Sizes")
    expect_match(report_markdown(plan), "did not keep its code")
  }
})

test_that("a plan's code repeats it, without the variables that held its settings", {
  for (plan in plans) {
    expect_equal(tidy(eval(str2lang(plan$code))), tidy(plan))
  }
  fold <- 1.7
  expect_match(
    plan_discovery(assay_model("cell lines"), fold_change = fold)$code,
    "fold_change = 1.7"
  )
  expect_match(
    do.call(plan_discovery, pilot[c("x", "y")])$code,
    "plan_discovery(x, y = y)",
    fixed = TRUE
  )
})

test_that("each changed assumption gives the size of a plan that was made with it", {
  needed <- function(plan, row) {
    table <- summary(plan)$assumptions
    table[[2]][grepl(row, table$Assumption)]
  }
  size <- function(plan) commas(glance(plan)$n)
  lines <- function(...) {
    size(plan_discovery(assay_model("cell lines"), ..., target = c(power = 0.8)))
  }
  expect_identical(needed(plans[[1]], "As planned"), size(plans[[1]]))
  expect_identical(needed(plans[[1]], "1.5-fold"), lines(fold_change = 1.5))
  expect_identical(needed(plans[[1]], "rate is 1%"), lines(fdr = 0.01))
  expect_identical(needed(plans[[1]], "chance of 90%"), lines(assurance = 0.9))
  again <- function(known, target) {
    size(plan_sample_size(known, target = c(auc = target), assurance = 0.8))
  }
  expect_identical(needed(plans[[4]], "target is an AUC of 0.83"), again(published, 0.83))
  lower <- known_accuracy(auc = 0.82, n = 400, cases = 0.3)
  expect_identical(needed(plans[[4]], "known accuracy is an AUC of 0.82"), again(lower, 0.8))
  expect_identical(
    needed(plans[[6]], "AUC of 0.82"),
    size(plan_validation(lower, width = c(auc = 0.1, sensitivity = 0.2)))
  )
})

test_that("names stay text in a report", {
  skip_without_reports()
  name <- "<script>alert(1)</script>{x}`r stop()`$a$*b*|[c](d)\\"
  plan <- plan_discovery(assay_model("cell lines"), target = c(power = 0.8), features = name)
  text <- report_text(plan)
  expect_match(text, paste("10% of the", name), fixed = TRUE)
  expect_match(text, as_code(name), fixed = TRUE)
})

test_that("the stated slope is the one that is used", {
  stated <- readLines(package_file("methods", "accuracy.md"))
  expect_match(stated, paste0("$b = ", curve_constants()$slope, "$"), fixed = TRUE, all = FALSE)
})

test_that("a missing package gives the line that installs it", {
  expect_refusal(
    need_packages(c("stats", "absent.one"), "A report"),
    'install.packages\\("absent.one"\\)'
  )
})

test_that("with assurance, the dotted line meets the target at the size of the title", {
  several <- plan_discovery(
    assay_model("human tumour"),
    fold_change = c(2, 3),
    target = c(power = 0.8),
    assurance = 0.9
  )
  for (plan in list(plans[[4]], several)) {
    layers <- ggplot2::ggplot_build(autoplot(plan))$data
    dotted <- Find(function(layer) identical(unique(layer$linetype), "dotted"), layers)
    size <- Find(function(layer) !is.null(layer$xintercept), layers)$xintercept
    expect_equal(10^size, glance(plan)$n[1])
    first <- dotted[dotted$group == 1, ]
    expect_near(approx(first$x, first$y, size)$y, 0.8, 0.02)
  }
})
