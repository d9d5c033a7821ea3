# Real counts, fold changes planted in them by thinning (Gerard 2020), and the tests that find
# those.

# 2,000 genes whose median count is at least 10, of some `rows` of a set.
count_set <- function(name, rows = function(samples) TRUE) {
  set <- readRDS(file.path(Sys.getenv("OMICSPLAN_DATA"), "counts", paste0(name, ".rds")))
  rows <- rows(set$samples)
  genes <- if (name == "cortex") {
    Matrix::colMeans(set$x[rows, ] > 0) > 0.05
  } else {
    apply(set$x[rows, ], 2, stats::median) >= 10
  }
  c(
    list(x = as.matrix(set$x[rows, withr::with_seed(1, sample(which(genes), 2000))])),
    set$samples[rows, ]
  )
}

yeast <- count_set("yeast", function(samples) !samples$flagged)
lines <- count_set("geuvadis")
dendritic <- count_set("dendritic")
lung <- count_set("lung", function(samples) !duplicated(samples[c("patient", "tissue")]))
nuclei <- count_set("cortex", function(samples) samples$type == "astrocyte")

one_kind <- list(
  yeast = yeast$x[yeast$strain == "WT", ],
  lines = lines$x,
  dendritic = dendritic$x[dendritic$treatment == "noninf", ],
  normal = lung$x[lung$tissue == "normal", ],
  tumour = lung$x[lung$tissue == "tumour", ]
)
is_paired <- vctrs::vec_duplicate_detect(lung$patient)
pairs <- list(
  dendritic = list(
    x = dendritic$x,
    subject = dendritic$donor,
    second = dendritic$treatment == "infect"
  ),
  lung = list(
    x = lung$x[is_paired, ],
    subject = lung$patient[is_paired],
    second = lung$tissue[is_paired] == "tumour"
  )
)
contrasts <- list(
  yeast = list(x = yeast$x, second = yeast$strain == "Snf2"),
  sex = list(x = lines$x, second = lines$sex == "Male"),
  infection = pairs$dendritic,
  tumour = list(x = lung$x, second = lung$tissue == "tumour")
)

thin <- function(x, kept) replace(x, TRUE, stats::rbinom(length(x), x, kept))

# Each test says which genes it calls for the last column of the `design`.
voom_calls <- function(x, design) {
  fit <- limma::lmFit(limma::voom(edgeR::calcNormFactors(edgeR::DGEList(t(x))), design))
  stats::p.adjust(limma::eBayes(fit)$p.value[, ncol(design)], "BH") < 0.05
}

other_tests <- list(
  "edgeR, as the test" = function(x, design) {
    counts <- edgeR::estimateDisp(edgeR::calcNormFactors(edgeR::DGEList(t(x))), design)
    stats::p.adjust(edgeR::glmQLFTest(edgeR::glmQLFit(counts, design))$table$PValue, "BH") < 0.05
  },
  "DESeq2, as the test" = function(x, design) {
    samples <- data.frame(group = factor(design[, 2]))
    set <- suppressMessages(DESeq2::DESeqDataSetFromMatrix(t(x), samples, ~group))
    (DESeq2::results(suppressMessages(DESeq2::DESeq(set)), alpha = 0.05)$padj < 0.05) %in% TRUE
  }
)

linear_calls <- function(x, design) {
  design <- qr(design)
  parts <- qr.qty(design, x)[-1, , drop = FALSE]^2
  explained <- colSums(parts[seq_len(design$rank - 1), , drop = FALSE]) / colSums(parts)
  shapes <- c(design$rank - 1, nrow(x) - design$rank) / 2
  stats::p.adjust(stats::pbeta(explained, shapes[1], shapes[2], lower.tail = FALSE), "BH") <= 0.05
}

# All counts are halved first, so that a tenth of the genes can double or halve in the `second`
# group.
planted_power <- function(x, second, known = 1, depth = 1, test = voom_calls) {
  changed <- sample(ncol(x), ncol(x) / 10)
  folds <- replace(rep(1, ncol(x)), changed, c(2, 1 / 2))
  mean(test(thin(x, depth / 2 * outer(second, folds, \(is, fold) fold^is)), cbind(known, second))[
    changed
  ])
}

dispersions <- function(pilot) {
  edgeR::estimateDisp(edgeR::calcNormFactors(edgeR::DGEList(t(pilot))), cbind(rep(1, nrow(pilot))))
}

# Each peer's power, from a pilot, for these numbers in a group. PROPER runs one simulation of its
# default 100.
peer_powers <- list(
  RNASeqPower = function(pilot, each) {
    cv <- sqrt(dispersions(pilot)$common.dispersion)
    at_size <- function(n) {
      at <- function(power, step) {
        level <- 0.005 * power / (1 - 0.045) + 1e-9
        RNASeqPower::rnapower(stats::median(colMeans(pilot)), n, cv = cv, effect = 2, alpha = level)
      }
      Reduce(at, 1:20, 1)
    }
    vapply(each, at_size, 0)
  },
  ssizeRNA = function(pilot, each) {
    withr::local_pdf(NULL)
    fit <- ssizeRNA::ssizeRNA_vary(
      ncol(pilot),
      0.9,
      mu = colMeans(pilot),
      disp = dispersions(pilot)$tagwise.dispersion,
      fc = 2,
      maxN = max(each)
    )
    fit$power[match(each, fit$power[, 1]), 2]
  },
  PROPER = function(pilot, each) {
    options <- PROPER::RNAseq.SimOptions.2grp(
      ncol(pilot),
      lBaselineExpr = log(colMeans(pilot)),
      lOD = log(dispersions(pilot)$tagwise.dispersion),
      p.DE = 0.1,
      lfc = function(count) rep_len(c(1, -1), count) * log(2)
    )
    utils::capture.output(runs <- PROPER::runSims(each, sim.opts = options, nsims = 1))
    c(PROPER::comparePower(runs, alpha.nominal = 0.05, delta = 0.1)$power.marginal)
  }
)
