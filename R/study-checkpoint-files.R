# The files of a checkpoint folder. A piece has some finished rows of one model and size, and a
# description of what they came from. Every piece stands alone, so losing one loses only its rows.

checkpoint_format <- 2L
checkpoint_pattern <- "^omicsplan-.*\\.rds$"

check_folder <- function(checkpoint) {
  if (!rlang::is_string(checkpoint) || !nzchar(checkpoint)) {
    refuse("{.arg checkpoint} must be the path of a folder.")
  }
  checkpoint
}

# NULL if the file is damaged.
read_whole <- function(path) {
  read <- function() {
    connection <- withr::local_connection(gzfile(path, "rb"))
    value <- readRDS(connection)
    # Only reading past the end makes R test the file's checksum.
    if (length(readBin(connection, "raw")) == 0) value
  }
  tryCatch(read(), error = function(failure) NULL, warning = function(failure) NULL)
}

read_record <- function(path) {
  record <- read_whole(path)
  if (!is.list(record) || !is.numeric(record[["format"]])) {
    return(NULL)
  }
  if (record$format > checkpoint_format) {
    refuse(
      "{.path {dirname(path)}} was written by a newer omicsplan. Update the package to open it."
    )
  }
  record
}

# A list by file name, with NULL for each damaged piece.
read_pieces <- function(folder, except = NULL) {
  files <- setdiff(list.files(folder, checkpoint_pattern), except)
  lapply(stats::setNames(file.path(folder, files), files), function(path) {
    piece <- read_record(path)
    if (is.data.frame(piece[["rows"]])) piece
  })
}

intact <- function(pieces) {
  unname(pieces[lengths(pieces) > 0])
}

report_damage <- function(pieces, folder, outcome) {
  damaged <- names(pieces)[lengths(pieces) == 0]
  if (length(damaged) > 0) {
    inform(c(
      "{length(damaged)} of the files in {.path {folder}} {cli::qty(length(damaged))}{?is/are}
       damaged: {some(damaged)}.",
      i = "{outcome}"
    ))
  }
  damaged
}

# Two pieces have one name only if they hold the same fits.
piece_name <- function(rows) {
  contents <- c(unlist(rows[key_columns]), is.na(rows$error), names(rows))
  paste0("omicsplan-", hash_text(contents), ".rds")
}

# On a full disk saveRDS() can return as if all were well, so the file is read back.
write_record <- function(record, path) {
  record <- c(list(format = checkpoint_format), record)
  unfinished <- tempfile("unfinished-", dirname(path))
  on.exit(unlink(unfinished))
  failure <- rlang::catch_cnd(
    {
      saveRDS(record, unfinished, version = 3)
      if (is.null(read_whole(unfinished)) || !file.rename(unfinished, path)) {
        stop("The file was cut short.")
      }
    },
    c("error", "warning")
  )
  if (!is.null(failure)) {
    refuse(c(
      "The checkpoint folder {.path {dirname(path)}} could not be written to. Is the disk full?",
      x = "{conditionMessage(failure)}",
      i = if (!is.null(record$rows)) "{.run recover_study()} gives every finished row, from memory."
    ))
  }
}

# The system frees the lock of a job that is killed.
with_folder_lock <- function(folder, code) {
  path <- file.path(folder, ".lock")
  dir.create(folder, showWarnings = FALSE, recursive = TRUE)
  # Left to filelock, the file would be closed to the others who share the folder.
  if (!file.create(path, showWarnings = FALSE)) {
    refuse("The checkpoint folder {.path {folder}} cannot be created or written to.")
  }
  lock <- tryCatch(filelock::lock(path), error = function(failure) {
    refuse(c(
      "The checkpoint folder {.path {folder}} must be on a file system that has locks.",
      x = "{conditionMessage(failure)}"
    ))
  })
  on.exit(filelock::unlock(lock))
  code
}
