#' Forms that data can take
#'
#' Every function that takes data reads it in the same way. Samples (or cells) are rows and genes
#' are columns. Nothing is dropped, turned or reordered without a message, and what cannot be told
#' from the data is refused with the line that settles it.
#'
#' @section Expression:
#' * A matrix, data frame, tibble, data.table, `DataFrame` or any Matrix class. One text column of a
#'   data frame gives the names of its rows. Wholly empty rows and columns are left out.
#' * An `ExpressionSet`, `SummarizedExperiment`, `SingleCellExperiment`, `DESeqDataSet`, `DGEList`,
#'   `EList`, or a Seurat object or assay, where genes are rows. If it has several assays or layers,
#'   name one in `assay`; for Seurat that is a layer such as `"data"`, an assay such as `"RNA"`, or
#'   both as `"RNA/data"`. Split layers are joined.
#' * A `phyloseq` object or its `otu_table`. A 10x matrix that has guides or antibodies among its
#'   genes, as a list from Seurat's `Read10X()` or with a `Type` in its `rowData`. The other types
#'   are set aside, and `guides` can name one, such as `"CRISPR Guide Capture"`.
#' * A matrix on disk, such as a `DelayedArray`. It is read in blocks, and sparse counts stay
#'   sparse.
#'
#' A regression or a plan imputes a missing value, or a missing code that a haven column declares,
#' with its gene's mean in each training set. Networks and screens refuse them, and all refuse
#' infinite values. Constant genes are kept, but take no part in a fit. Identical genes are named in
#' a message. Repeated gene names get a suffix, as from [make.unique()].
#'
#' A long table, with a row for each sample and feature, is refused with the line that widens it.
#' [check_data()] shows how data were read, and lists every check.
#'
#' @section What was measured:
#' | Kind | Known by | Becomes |
#' |---|---|---|
#' | `"counts"` | Long-tailed whole numbers, or estimates of them | `log2(1 + CPM)` |
#' | `"proportions"` | Skewed values with equal totals | `log2(1 + value per million)` |
#' | `"intensities"` | Other skewed values, none negative | `log2(1 + value / floor)` |
#' | `"none"` | Logarithms, genotypes, scores, percentages, spectra; under 20 features | Itself |
#'
#' A message names the kind, and `transform` overrules it. The `floor` is a value below nearly all
#' that were measured.
#'
#' A library's size is its median ratio to the training samples' mean profile, as in DESeq2, so a
#' few abundant genes cannot move it. New samples are sized against the same profile. It is made
#' once, without the trait, and not again in each fold. A container's `norm.factors`, size factors
#' or offsets are used in its place. A table in which over 60% of the values are zero, as in most
#' microbiomes, is scaled by its totals. Intensities of under 100 features are not scaled.
#'
#' New data on another scale than the training data are refused. A new value that lies further from
#' its feature's training mean than any training value could (10 standard deviations, or the square
#' root of the number of samples) is drawn in to that distance. `I(newdata)` overrules both.
#'
#' A screen's counts become Pearson residuals, as in [normalize_counts()]. Its proportions and
#' intensities are treated as above, unless they are wrapped in [I()].
#'
#' @section What is not data:
#' | Found | Result |
#' |---|---|
#' | Whole numbers headed `id`, `Entrez_Gene_Id`, `IID`, `batch` and so on | Names, or left out |
#' | `Length`, `Start`, `Chr` and the like, when genes are rows | Left out |
#' | PLINK's first six columns; a cell's `nCount_RNA`, `percent.mt` and the like | Left out |
#' | A counting tool's summaries, such as `__no_feature` or `N_unmapped` | Left out |
#' | A trait's own column, in a data frame; in a regression, a decimal among read counts | Refused |
#' | A code for missing calls among genotypes | Refused |
#' | A total; a column that numbers the rows; a sample unlike the others | Refused |
#' | A factor or text with labels such as 1, 2 and 3, beside numeric genes | Refused |
#'
#' Wrap a table in [I()] to say that it holds only data, with samples in rows. Wrap one column of a
#' data frame to say that it is a gene. [overrule()] turns off one check alone.
#'
#' @section Genes in rows:
#' A table is turned round when the names or the length of the trait show that genes are its rows,
#' or else when its own names do, as gene identifiers, sample accessions and cell barcodes can.
#' Which side is longer is never used. A table that only seems to have genes in rows is refused, and
#' so is a correlation matrix. When nothing shows which way round it is, rows are samples, and a
#' message names some.
#'
#' @section Traits, guides, groups and covariates:
#' These are vectors or tables with a value for each sample, or the names of columns in the data
#' frame or in the container's sample table. When both they and the samples have names or a column
#' of ids, numbers included, they are matched by those, and names that only partly match are an
#' error.
#'
#' A numeric trait is continuous, even if it holds only 0 and 1. A logical, or a factor or text with
#' two values, is a two-class trait, and the model is for the chance of the second. More values are
#' many classes, and a [survival::Surv()] is survival. Samples whose
#' trait is missing are left out. So are those with a negative code, such as PLINK's -9, that
#' lies far below values that are never negative. A less certain code, such as 999, is refused. Wrap
#' the trait in [I()] to take every value as it is.
#'
#' In a trait or a covariate, `"[Not Available]"`, `"unknown"` and the like are missing values.
#' Labels that differ only in case, spacing or Unicode form are refused. Text is sorted with
#' capitals first, on every computer, so give a factor to choose which class is second. A date may
#' be given as a time in new data, and the other way round.
#'
#' A covariate of whole numbers is taken as categories if they are few (up to 8, or numbered from 0
#' or 1 without gaps, with several samples each), or if it is called `batch`, `plate`, `site` or the
#' like. A message says so; wrap it in [I()] for a slope.
#'
#' Guides may also be an alternative experiment or a second Seurat assay, or the name of one. A
#' label such as Cell Ranger's `"A|B"` is two guides. So is one joined by another mark, as `"A_B"`
#' or `"A+B"`, if each part is also a label by itself. Cells that have no row in a table of
#' barcodes are left out. A table of two columns may have a row for each cell and guide.
#' @name omicsplan_inputs
#' @examples
#' pilot <- example_pilot(genes = 20)
#' table <- data.frame(id = rownames(pilot$x), yield = pilot$y, pilot$x)
#' fit_penalized(table, "yield", seed = 1)
NULL
