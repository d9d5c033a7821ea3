# Bioconductor and Seurat objects. All keep genes in rows, and a table of their samples.

# Each reader gives the `layers` that could be the expression, as functions so that only the chosen
# one is copied, the `metadata`, and the other `assays` of the same samples. For the layer "counts"
# it may give `factors`: each sample's size, or a matrix of them by gene.
container_readers <- list(
  Seurat = function(x) {
    assays <- lapply(stats::setNames(nm = SeuratObject::Assays(x)), function(name) x[[name]])
    layers <- lapply(names(assays), function(name) {
      own <- seurat_layers(assays[[name]])
      stats::setNames(own, sprintf("%s/%s", name, names(own)))
    })
    list(layers = do.call(c, layers), metadata = x[[]], assays = assays)
  },
  Assay = function(x) list(layers = seurat_layers(x)),
  StdAssay = function(x) list(layers = seurat_layers(x)),
  ExpressionSet = function(x) {
    names <- Biobase::assayDataElementNames(x)
    layers <- deferred(names, function(name) Biobase::assayDataElement(x, name))
    list(layers = layers, usual = "exprs", metadata = Biobase::pData(x))
  },
  SummarizedExperiment = function(x) {
    names <- SummarizedExperiment::assayNames(x) %||%
      as.character(seq_along(SummarizedExperiment::assays(x)))
    list(
      layers = deferred(names, function(name) SummarizedExperiment::assay(x, match(name, names))),
      # Its other assays are by-products of DESeq().
      usual = if (methods::is(x, "DESeqDataSet")) "counts",
      metadata = as_frame(SummarizedExperiment::colData(x)),
      kind = if (methods::is(x, "DESeqDataSet")) "counts",
      factors = if ("normalizationFactors" %in% names) {
        SummarizedExperiment::assay(x, "normalizationFactors")
      } else {
        SummarizedExperiment::colData(x)[["sizeFactor"]]
      },
      types = SummarizedExperiment::rowData(x)[["Type"]],
      assays = if (methods::is(x, "SingleCellExperiment")) {
        lapply(stats::setNames(nm = SingleCellExperiment::altExpNames(x)), function(name) {
          SingleCellExperiment::altExp(x, name)
        })
      }
    )
  },
  DGEList = function(x) {
    sizes <- x$samples$lib.size * x$samples$norm.factors
    list(
      layers = list(counts = function() x$counts),
      metadata = x$samples,
      kind = "counts",
      sizes = if (is.null(x[["offset"]]) && any(x$samples$norm.factors != 1)) sizes,
      factors = if (!is.null(x[["offset"]])) exp(drop(as.matrix(x$offset)))
    )
  },
  phyloseq = function(x) {
    parts <- container_readers$otu_table(x@otu_table)
    samples <- if (x@otu_table@taxa_are_rows) colnames(x@otu_table) else rownames(x@otu_table)
    c(
      parts,
      list(metadata = if (!is.null(x@sam_data)) take_frame_rows(as_frame(x@sam_data), samples))
    )
  },
  otu_table = function(x) {
    list(layers = list(counts = function() if (x@taxa_are_rows) x@.Data else t(x@.Data)))
  },
  # As Seurat's Read10X() gives a matrix that has guides or antibodies among its genes.
  list = function(x) {
    assays <- lapply(x[names(x) != genes_type], function(own) {
      stats::setNames(list(own), genes_type)
    })
    list(layers = list(counts = function() x[[genes_type]]), assays = assays)
  },
  EList = function(x) list(layers = list(E = function() x$E), metadata = x$targets),
  EListRaw = function(x) container_readers$EList(x)
)

deferred <- function(names, read) {
  lapply(stats::setNames(nm = names), function(name) function() read(name))
}

container_class <- function(x) {
  if (isS4(x)) {
    Find(function(class) methods::is(x, class), setdiff(names(container_readers), "list"))
  } else if (rlang::is_bare_list(x) && genes_type %in% names(x)) {
    "list"
  }
}

genes_type <- "Gene Expression"

is_container <- function(x) !is.null(container_class(x))

# Assays that are `taken` by another argument cannot be the expression. `prefer` is the layer to use
# when there is a choice.
read_container <- function(x, arg, assay, taken = NULL, prefer = NULL) {
  parts <- container_readers[[container_class(x)]](x)
  if (
    rlang::is_string(assay, names(parts$assays)) &&
      !assay %in% c(names(parts$layers), dirname(names(parts$layers)))
  ) {
    return(read_container(parts$assays[[assay]], arg, NULL, prefer = "counts"))
  }
  layers <- parts$layers[!dirname(names(parts$layers)) %in% taken]
  usual <- intersect(c(parts$usual, prefer), names(layers))
  layer <- choose_layer(names(layers), assay %||% if (length(usual) > 0) usual[1], arg)
  values <- layers[[layer]]()
  values <- as_values(if (is_frame(values)) as.matrix(as_frame(values)) else values, arg)
  if (genes_type %in% parts$types && any(parts$types != genes_type)) {
    types <- lapply(split(seq_len(nrow(values)), parts$types), take_rows, value = values)
    inform(
      "Took the genes of {.arg {arg}}, and set aside its {some(setdiff(names(types), genes_type))}."
    )
    parts$assays <- c(parts$assays, container_readers$list(types)$assays)
    values <- types[[genes_type]]
  }
  metadata <- parts$metadata
  if (methods::is(x, "Seurat")) {
    if (ncol(values) < nrow(metadata)) {
      inform("That layer of {.arg {arg}} has {ncol(values)} of its {nrow(metadata)} cells.")
    }
    metadata <- take_frame_rows(metadata, match(colnames(values), rownames(metadata)))
  }
  table <- list(
    values = values,
    metadata = metadata,
    assays = parts$assays,
    flipped = TRUE,
    settled = TRUE
  )
  # A few features are no library.
  if (layer == "counts" && nrow(values) >= 20) {
    with_factors(c(table, parts[intersect(c("kind", "sizes"), names(parts))]), parts[["factors"]])
  } else {
    table
  }
}

# Factors are known up to a constant, so they are brought to the libraries' own scale. What differs
# between the genes of one sample, such as their lengths, is divided out of the counts.
with_factors <- function(table, factors) {
  if (is.null(factors)) {
    return(table)
  }
  totals <- Matrix::colSums(table$values)
  if (is.matrix(factors)) {
    by_sample <- exp(colMeans(log(factors)))
    table$values <- as.matrix(table$values) / factors * rep(by_sample, each = nrow(factors))
    factors <- by_sample
  }
  replace(
    table,
    "sizes",
    list(unname(factors) * exp(mean(log(totals[totals > 0])) - mean(log(factors))))
  )
}

# Seurat's "RNA/data" answers to either of its parts.
choose_layer <- function(available, assay, arg) {
  if (!is.null(assay)) {
    answers <- rlang::is_string(assay) &
      (dirname(available) %in% assay | basename(available) %in% assay)
    if (any(available %in% assay) || !any(answers)) {
      return(check_choice(assay, available))
    }
    available <- available[answers]
  }
  if (length(available) != 1) {
    refuse(c(
      "{.arg {arg}} has {length(available)} assays or layers: {.val {available}}.",
      i = "Name the one to use in {.arg assay}."
    ))
  }
  available
}

# Before normalisation, an assay's "data" is just its counts again.
seurat_layers <- function(assay) {
  if (methods::is(assay, "Assay")) {
    stored <- list(counts = assay@counts, data = assay@data, scale.data = assay@scale.data)
    names <- names(Filter(function(layer) nrow(layer) > 0, stored))
    read <- function(name) stored[[name]]
  } else {
    stored <- assay@layers
    # merge() and split() leave a layer in pieces, as "counts.1" and "counts.2".
    whole <- sub("^(counts|data|scale\\.data)\\..*", "\\1", names(stored))
    is_piece <- vapply(stored, ncol, 0) < ncol(assay) & !whole %in% names(stored)
    names <- unique(ifelse(is_piece, whole, names(stored)))
    read <- function(name) read_seurat_layer(assay, name, sum(is_piece & whole == name))
  }
  repeats <- !is.null(stored[["data"]]) && identical(stored[["counts"]], stored[["data"]])
  deferred(setdiff(names, if (repeats) "data"), read)
}

# SeuratObject 4 lacks these functions, and has no such assays.
read_seurat_layer <- function(assay, name, pieces) {
  if (pieces > 0) {
    inform("Joined the {pieces} piece{?s} of the layer {.val {name}}.")
    assay <- getExportedValue("SeuratObject", "JoinLayers")(assay, layers = name, new = name)
  }
  getExportedValue("SeuratObject", "LayerData")(assay, layer = name)
}
