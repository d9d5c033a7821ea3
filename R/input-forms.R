#' Forms that data can take
#'
#' Every function that takes data reads them in the same way. The *features* are the things that
#' were measured, such as genes, proteins, SNPs or microbes, and the *trait* is the outcome that you
#' study. Arguments and columns that are named `gene` or `genes` stand for features of any kind.
#'
#' Samples (or cells) are normally the rows of a table, and features its columns. Nothing is
#' dropped, transposed or reordered without a message. If your data could be read in two ways, the
#' function stops and shows the line of code that settles it. [check_data()] shows how your data
#' were read.
#'
#' @section Tables and objects that are accepted:
#' * A matrix, data frame, tibble, data.table, `DataFrame` or any class from the Matrix package. One
#'   text column of a data frame can give the names of its rows. Rows and columns that are wholly
#'   empty are left out.
#' * An `ExpressionSet`, `SummarizedExperiment`, `SingleCellExperiment`, `DESeqDataSet`, `DGEList`,
#'   `EList`, or a Seurat object or assay. We call these *containers*, and they have their features
#'   in rows. If yours has several assays or layers, name one in `assay`. For Seurat, that can be a
#'   layer such as `"data"`, an assay such as `"RNA"`, or both, as in `"RNA/data"`. Split layers are
#'   joined.
#' * A `phyloseq` object or its `otu_table`.
#' * A 10x matrix that has guides or antibodies as well as genes, either as the list from Seurat's
#'   `Read10X()` or with a `Type` column in its `rowData`. Only the genes are used as features. In a
#'   screen, `guides` can name one of the other types, such as `"CRISPR Guide Capture"`.
#' * A matrix on disk, such as a `DelayedArray`. It is read in blocks, and sparse counts stay
#'   sparse.
#'
#' A table in long format, with a row for each combination of sample and feature, is not accepted.
#' The error shows the code that reshapes it.
#'
#' @section Missing and repeated values:
#' Regressions and plans replace a missing value with the mean of that feature in the training
#' samples, separately for each training set. The missing-value codes that a haven column declares
#' are treated in the same way. Networks and screens do not accept missing values, and no function
#' accepts infinite ones.
#'
#' Features that never vary are kept, but take no part in a fit. Identical features are named in a
#' message. If a feature's name is repeated, it gets a suffix, as from [make.unique()].
#'
#' @section Normalisation:
#' The kind of measurement is recognised from the values, and a message says what was done. If it is
#' wrong, give the right kind as `transform`.
#'
#' | Kind | How it is recognised | What is used |
#' |---|---|---|
#' | `"counts"` | Whole numbers with a long tail, or estimated counts | `log2(1 + CPM)` |
#' | `"proportions"` | Skewed values with equal sample totals | `log2(1 + value per million)` |
#' | `"intensities"` | Other skewed values, none of them negative | `log2(1 + value / floor)` |
#' | `"none"` | Anything else, or fewer than 20 features | The values as they are |
#'
#' CPM is counts per million, and the floor is a value below nearly all those that were measured.
#' Logarithms, genotypes, scores, percentages and spectra are all used as they are.
#'
#' As in DESeq2, a sample's library size is its median ratio to the average profile of the training
#' samples, so that a few abundant features cannot distort it. New samples are compared with the
#' same profile. The profile is computed once, without using the trait, and not again in each fold
#' of a cross-validation. If a container has its own `norm.factors`, size factors or offsets, those
#' are used instead. A table in which over 60% of the values are zero, as in most microbiome data,
#' is scaled by each sample's total. Intensities of fewer than 100 features are not scaled.
#'
#' `predict()` stops if new data are on a different scale from the training data. It also caps any
#' new value that lies further from its feature's training mean than a training value could. The
#' cap, in standard deviations, is 10 or the square root of the number of training samples,
#' whichever is larger. Give `I(newdata)` to turn off both safeguards.
#'
#' The counts of a CRISPR screen become Pearson residuals instead, as in [normalize_counts()]. A
#' screen's proportions and intensities are treated as above, unless you wrap them in [I()].
#'
#' @section Columns and rows that are not features:
#' Tables often hold more than measurements. These are left out, with a message:
#' * Whole numbers under a heading such as `id`, `Entrez_Gene_Id`, `IID` or `batch`. Identifiers
#'   among them can serve as names.
#' * Annotation such as `Length`, `Start` and `Chr`, when features are in rows.
#' * The first six columns of a PLINK file, and a cell's quality measures, such as `nCount_RNA` and
#'   `percent.mt`.
#' * The summary rows of a read-counting tool, such as `__no_feature` or `N_unmapped`.
#'
#' These stop the function with an error:
#' * A column of a data frame that is the trait itself.
#' * In a regression, a column of decimals among read counts.
#' * A code for missing calls among genotypes.
#' * A row or column of totals, a column that numbers the rows, or a supposed sample that is unlike
#'   all the others.
#' * A factor or text column with labels such as 1, 2 and 3, beside numeric features.
#'
#' Wrap a table in [I()] to say that it holds only measurements, with samples in rows. Wrap one
#' column of a data frame in [I()] to say that it is a feature. To turn off a single check, use
#' [overrule()].
#'
#' @section Tables with features in rows:
#' A table is transposed if the names or the length of the trait show that its samples are in
#' columns. Failing that, it is transposed if its own names show this, as gene identifiers, sample
#' accessions and cell barcodes can. We never guess from which side of the table is longer. If a
#' table seems to have features in rows but nothing confirms it, the function stops, as it does for
#' a correlation matrix. If there is no sign either way, the rows are taken to be samples, and a
#' message names some of them so that you can check.
#'
#' @section Traits, guides, groups and covariates:
#' Give each of these as a vector or table with a value for each sample, or as the name of a column
#' in your data frame or in the container's sample table. If both they and the samples have names or
#' a column of identifiers (which may be numbers), they are matched by those. It is an error if the
#' names match only in part.
#'
#' | The trait | Is taken as |
#' |---|---|
#' | Numbers, even if they are only 0 and 1 | Continuous |
#' | A logical, or a factor or text with two values | Two classes; the second is predicted |
#' | A factor or text with more values | Many classes |
#' | A [survival::Surv()] | Survival times |
#'
#' Text is sorted with capital letters first, on every computer, so give a factor if you want to
#' choose which class is second.
#'
#' Samples whose trait is missing are left out. So are samples with a negative code, such as PLINK's
#' -9, if it lies far below values that are otherwise never negative. A value that only might be a
#' code, such as 999, stops the function. Wrap the trait in [I()] to take every value as it is.
#'
#' In a trait or a covariate, text such as `"[Not Available]"` or `"unknown"` counts as missing.
#' Labels that differ only in case, spacing or Unicode form are an error. A covariate that was a
#' date in the training data may be a date-time in new data, and the other way round.
#'
#' A covariate of whole numbers is taken as categories if it has a name such as `batch`, `plate` or
#' `site`. The same holds if it has few values, which means up to 8, or values that run from 0 or 1
#' without gaps, with several samples at each. A message says so. Wrap the covariate in [I()] to
#' treat it as a number instead.
#'
#' A screen's guides may also be an alternative experiment or a second Seurat assay, or the name of
#' one. They can also be a table of two columns, with a row for each pair of cell and guide. Cells
#' that have no row in a table of barcodes are left out. A label such as Cell Ranger's `"A|B"` means
#' two guides. So does a label that is joined by another mark, such as `"A_B"` or `"A+B"`, if each
#' part also occurs as a label by itself.
#' @name omicsplan_inputs
#' @examples
#' pilot <- example_pilot(genes = 20)
#' table <- data.frame(id = rownames(pilot$x), yield = pilot$y, pilot$x)
#' fit_penalized(table, "yield", seed = 1)
NULL
