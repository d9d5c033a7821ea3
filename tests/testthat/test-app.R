skip_without_page <- function() {
  skip_without_processes()
  for (package in c("shiny", "chromote", "rmarkdown", "readxl")) {
    skip_if_not_installed(package)
  }
  skip_if(is.null(suppressMessages(chromote::find_chrome())), "Chromium is not installed")
}

hostile <- "<script>window.hit=1</script>{stop()}`r 1+1`"

# Synthetic counts of 300 genes in 24 samples, saved as people do: genes in rows, and a sheet in
# another order.
saved_pilot <- function(folder) {
  withr::local_seed(1)
  group <- rep(c("control", hostile), 12)
  means <- outer(rep(1, 24), exp(rnorm(300, 5))) *
    2^outer(group == "control", rep(c(0.5, 0), c(30, 270)))
  x <- matrix(
    rnbinom(7200, mu = means, size = 8),
    24,
    dimnames = list(paste0("s", 1:24), paste0("g", 1:300))
  )
  sheet <- stats::setNames(data.frame(rownames(x), group), c("sample", hostile))
  files <- file.path(folder, c("counts.tsv", "sheet.csv"))
  write.table(t(x), files[1], sep = "\t")
  write.csv(sheet[24:1, ], files[2], row.names = FALSE)
  list(x = x, group = group, files = files)
}

test_that("each question is answered without data, with the function's own number", {
  skip_without_page()
  page <- local_page()
  expect_match(page$said, "http://127.0.0.1:", all = FALSE)
  answer <- function(plan) paste(commas(glance(plan)$n), "samples")
  tumours <- function(fold) {
    plan_discovery(assay_model("human tumour"), fold_change = fold, target = c(power = 0.8))
  }
  page_shows(page, "answer", answer(tumours(2)))
  page_set(page, fold_change = 3)
  page_shows(page, "answer", answer(tumours(3)))
  page_view(page, "assumptions")
  page_shows(page, "assumptions", "The false discovery rate is 1%")

  page_set(page, question = "predict", assurance = "0.8")
  known <- known_accuracy(auc = 0.85, n = 400, cases = 0.3)
  page_shows(
    page,
    "answer",
    answer(plan_sample_size(known, target = c(auc = 0.8), assurance = 0.8))
  )
  page_set(page, question = "validate", metric = "r2", assurance = "half")
  page_shows(page, "answer", answer(plan_validation(known_accuracy(r2 = 0.4), c(r2 = 0.1))))
  page_set(page, known_r2 = 40)
  page_shows(page, "answer", "`r2` must be")
})

test_that("an upload ends in a report, a bad one loses no setting, and names stay text", {
  skip_without_page()
  folder <- withr::local_tempdir()
  pilot <- saved_pilot(folder)
  page <- local_page()
  page_set(page, source = "pilot", fold_change = 1.5)
  page_shows(page, "answer", "Upload your pilot")
  page_upload(page, "table", pilot$files[1])
  page_upload(page, "sheet", pilot$files[2])
  plan <- quietly(plan_discovery(pilot$x, pilot$group, fold_change = 1.5, target = c(power = 0.8)))
  page_shows(page, "paragraph", hostile)
  page_shows(page, "answer", paste(glance(plan)$n, "samples"))

  report <- xml2::read_html(page_download(page, "html", file.path(folder, "plan.html")))
  expect_match(gsub("\\s+", " ", xml2::xml_text(report)), hostile, fixed = TRUE)
  expect_false(any(grepl("window.hit", xml2::xml_text(xml2::xml_find_all(report, "//script")))))
  page_view(page, "code")
  page_shows(page, "code", "plan_discovery(")
  again <- new.env()
  withr::with_dir(
    folder,
    quietly(eval(utils::head(parse(text = page_text(page, "code")), -1), again))
  )
  expect_equal(tidy(again$plan), tidy(plan))
  page_view(page, "reading")
  page_shows(page, "reading", "Read 24 samples and 300 features")

  bad <- file.path(folder, c("notes.csv", "huge.csv"))
  writeLines(c("gene,s1,s2", "a,1,2", "b,3,4", "c,5,6,7,8", "d,9,1"), bad[1])
  page_upload(page, "sheet", bad[1])
  page_shows(page, "answer", "\"notes.csv\" could not be read as a table")
  write.csv(data.frame(name = 1:4, other = c("a", "b")), bad[1], row.names = FALSE)
  page_upload(page, "sheet", bad[1])
  page_shows(page, "trait", "other")
  writeBin(raw(largest_upload + 1e6), bad[2])
  page_upload(page, "sheet", bad[2])
  page_shows(page, "answer", "201 MB, and the page takes up to 200")
  page_upload(page, "sheet", pilot$files[2])
  page_shows(page, "answer", paste(glance(plan)$n, "samples"))

  page_set(page, question = "predict", target_auc = 0.9)
  predictor <- quietly(plan_sample_size(pilot$x, pilot$group, target = c(auc = 0.9)))
  page_shows(page, "answer", summary(predictor)$answer)
  expect_null(page_run(page, "window.hit"))
})

test_that("files are read as their programs write them, or refused with the cause", {
  file <- withr::local_tempfile()
  read <- function(name, ...) {
    writeLines(c(...), file)
    read_upload(file, name)
  }
  counted <- read("counts.txt", "# Program:featureCounts", "Geneid\ta#1\tb", "g1\t1\t2", "g2\t3\t4")
  expect_identical(counted$data[["a#1"]], c(1L, 3L))
  expect_match(counted$code, "counts.txt.*skip = 1")
  expect_refusal(read("counts.csv", "gene;a;b", "g1;1;2", "g2;3;4"), "not semicolons")
  expect_refusal(
    read("counts.csv", "My title,,", "gene,a,b", "g1,1,2"),
    "under the header \"My title"
  )
  expect_refusal(read("counts.pdf", "a"), "not a CSV")
  expect_refusal(page_share(0.05), "For 5%, type 5")
})

test_that("short labels that differ only in case are refused, unless they are genotypes", {
  expect_refusal(as_typed(c("g2", "G2", "g3"), "y"), "differ only in case")
  expect_identical(as_typed(c("AA", "Aa", "aa"), "y"), c("AA", "Aa", "aa"))
})
