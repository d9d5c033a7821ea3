# Bioconductor and Seurat objects. All keep genes in rows, and a table of their samples.

# Each reader gives the `layers` that could be the expression, as functions so that only the chosen
# one is copied, the `metadata`, and the other `assays` of the same samples.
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
      assays = if (methods::is(x, "SingleCellExperiment")) {
        lapply(stats::setNames(nm = SingleCellExperiment::altExpNames(x)), function(name) {
          SingleCellExperiment::altExp(x, name)
        })
      }
    )
  },
  DGEList = function(x) list(layers = list(counts = function() x$counts), metadata = x$samples),
  EList = function(x) list(layers = list(E = function() x$E), metadata = x$targets),
  EListRaw = function(x) container_readers$EList(x)
)

deferred <- function(names, read) {
  lapply(stats::setNames(nm = names), function(name) function() read(name))
}

container_class <- function(x) {
  if (isS4(x)) Find(function(class) methods::is(x, class), names(container_readers))
}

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
  values <- layers[[choose_layer(names(layers), assay %||% if (length(usual) > 0) usual[1], arg)]]()
  values <- as_values(if (is_frame(values)) as.matrix(as_frame(values)) else values, arg)
  metadata <- parts$metadata
  if (methods::is(x, "Seurat")) {
    if (ncol(values) < nrow(metadata)) {
      inform("That layer of {.arg {arg}} has {ncol(values)} of its {nrow(metadata)} cells.")
    }
    metadata <- metadata[match(colnames(values), rownames(metadata)), , drop = FALSE]
  }
  list(values = values, metadata = metadata, assays = parts$assays, flipped = TRUE, settled = TRUE)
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
