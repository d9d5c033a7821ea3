# Bioconductor and Seurat objects. All keep genes in rows, and a table of their samples.

is_container <- function(x) {
  isS4(x) &&
    (methods::is(x, "ExpressionSet") ||
      methods::is(x, "SummarizedExperiment") ||
      methods::is(x, "Seurat"))
}

read_container <- function(x, arg, assay) {
  parts <- if (methods::is(x, "Seurat")) {
    list(values = seurat_layer(x, arg, assay), metadata = x[[]])
  } else if (methods::is(x, "ExpressionSet")) {
    name <- choose_assay(Biobase::assayDataElementNames(x), assay %||% "exprs", arg)
    list(values = Biobase::assayDataElement(x, name), metadata = Biobase::pData(x))
  } else {
    names <- SummarizedExperiment::assayNames(x) %||%
      as.character(seq_along(SummarizedExperiment::assays(x)))
    position <- match(choose_assay(names, assay, arg), names)
    list(
      values = SummarizedExperiment::assay(x, position),
      metadata = as.data.frame(SummarizedExperiment::colData(x), optional = TRUE)
    )
  }
  values <- if (is.data.frame(parts$values)) as.matrix(parts$values) else parts$values
  list(values = as_values(values, arg), metadata = parts$metadata, flipped = TRUE, settled = TRUE)
}

choose_assay <- function(available, assay, arg) {
  if (!is.null(assay)) {
    return(check_choice(assay, available))
  }
  if (length(available) != 1) {
    refuse(c(
      "{.arg {arg}} has {length(available)} assays or layers: {.val {available}}.",
      i = "Name the one to use in {.arg assay}."
    ))
  }
  available
}

seurat_layer <- function(x, arg, assay) {
  layers <- do.call(
    c,
    lapply(SeuratObject::Assays(x), function(name) {
      own <- assay_layers(x[[name]])
      stats::setNames(own, sprintf("%s/%s", name, names(own)))
    })
  )
  if (rlang::is_string(assay) && !assay %in% names(layers)) {
    parts <- strsplit(names(layers), "/", fixed = TRUE)
    meant <- vapply(parts, function(part) assay %in% part, TRUE)
    if (any(meant)) {
      layers <- layers[meant]
      assay <- NULL
    }
  }
  values <- layers[[choose_assay(names(layers), assay, arg)]]
  if (!identical(colnames(values), colnames(x))) {
    refuse("The chosen layer of {.arg {arg}} has only some of the cells. Join the layers first.")
  }
  values
}

# Before normalisation, an assay's "data" is just its counts again.
assay_layers <- function(assay) {
  layers <- if (methods::is(assay, "Assay")) {
    list(counts = assay@counts, data = assay@data, scale.data = assay@scale.data)
  } else {
    read_layer <- getExportedValue("SeuratObject", "LayerData")
    names <- getExportedValue("SeuratObject", "Layers")(assay)
    lapply(stats::setNames(nm = names), function(name) read_layer(assay, layer = name))
  }
  if (identical(layers$counts, layers$data)) {
    layers$data <- NULL
  }
  Filter(function(layer) nrow(layer) > 0, layers)
}
