# The limits on this process's memory. Each has its `bytes`, how many of them are `used`, and words
# for its `source` and for how to `raise` it.

# `root` is the folder that holds proc/ and sys/. A study's `workers` on one machine each have a
# share of every limit but those of a process.
tightest_memory_limit <- function(
  root = "",
  used = ps::ps_memory_info(ps::ps_handle()),
  workers = the$workers %||% 1
) {
  shared <- list(
    chosen_limit() %||% machine_limit(used),
    cgroup_limit(root, used),
    slurm_limit(used)
  )
  limits <- c(lapply(shared, share_of_limit, workers), process_limits(root, used))
  limits[[which.min(vapply(limits, room_under, 0))]]
}

share_of_limit <- function(limit, workers) {
  if (workers > 1) {
    limit$bytes <- limit$bytes / workers
    limit$source <- paste(limit$source, "divided among", workers, "workers")
  }
  limit
}

new_limit <- function(bytes, used, source, raise) {
  list(bytes = bytes, used = used, source = source, raise = raise)
}

room_under <- function(limit) limit$bytes - limit$used

# It stands in for the machine's memory, so that swap can be used, but cannot lift another limit.
chosen_limit <- function() {
  gigabytes <- getOption("omicsplan.memory")
  if (is.null(gigabytes)) {
    return(NULL)
  }
  if (!is.numeric(gigabytes) || !isTRUE(gigabytes > 0)) {
    refuse("{.code options(omicsplan.memory)} must be one positive number of gigabytes.")
  }
  new_limit(1e9 * gigabytes, 0, "options(omicsplan.memory)", "Raise that option, which is in GB.")
}

machine_limit <- function(used) {
  new_limit(
    ps::ps_system_memory()$total,
    used[["rss"]],
    "this machine's memory",
    "To use swap space, set options(omicsplan.memory) in GB."
  )
}

# Slurm counts in units of 2^20 bytes, and 0 is the whole node. A job inherits the variables of
# the job that submitted it, and either of the two may be stale, so the larger counts.
slurm_limit <- function(used) {
  setting <- function(name) {
    value <- as_whole_number(Sys.getenv(name))
    if (isTRUE(value > 0)) value
  }
  cpus <- setting("SLURM_CPUS_ON_NODE") %||% setting("SLURM_CPUS_PER_TASK") %||% 1
  stated <- c(
    "--mem" = as_whole_number(Sys.getenv("SLURM_MEM_PER_NODE")),
    "--mem-per-cpu" = cpus * as_whole_number(Sys.getenv("SLURM_MEM_PER_CPU"))
  )
  stated <- replace(stated, which(stated == 0), Inf)
  largest <- c(stated[which.max(stated)], "--mem" = Inf)[1]
  new_limit(
    2^20 * unname(largest),
    used[["rss"]],
    "this Slurm job's allocation",
    paste0("Submit the job with a larger ", names(largest), ".")
  )
}

# Linux is the one system that enforces these.
process_limits <- function(root, used) {
  lines <- read_system_file(paste0(root, "/proc/self/limits"))
  soft_limit <- function(name, flag, counted) {
    new_limit(
      min(number_after(name, lines), Inf, na.rm = TRUE),
      unname(used[counted]),
      paste("ulimit", flag),
      "Raise it in the shell before starting R."
    )
  }
  list(soft_limit("Max address space", "-v", "vms"), soft_limit("Max data size", "-d", "data"))
}

cgroup_limit <- function(root, used) {
  second <- cgroup_folders(root, "^0::", " - cgroup2 ")
  first <- cgroup_folders(root, "^\\d+:([^:]*,)?memory(,[^:]*)?:", " - cgroup .*[ ,]memory(,|$)")
  files <- c(file.path(second, "memory.max"), file.path(first, "memory.limit_in_bytes"))
  own <- as_whole_number(unlist(lapply(files, read_system_file)))
  # Version 1 also tells of groups above the container, whose folders are hidden.
  statistics <- read_system_file(file.path(first[1], "memory.stat"))
  new_limit(
    min(own, number_after("hierarchical_memory_limit", statistics), Inf, na.rm = TRUE),
    used[["rss"]],
    "the control group of this container or job",
    "Give it more memory, as with docker run --memory or sbatch --mem."
  )
}

# The folders of this process's control group and of those above it, which limit it too.
cgroup_folders <- function(root, group_pattern, mount_pattern) {
  matching <- function(pattern, file) {
    grep(pattern, read_system_file(paste0(root, "/proc/self/", file)), value = TRUE, perl = TRUE)
  }
  steps <- function(path) strsplit(path, "/", fixed = TRUE)[[1]][-1]
  group <- steps(sub(group_pattern, "", c(matching(group_pattern, "cgroup"), "/")[1]))
  folders <- lapply(strsplit(matching(mount_pattern, "mountinfo"), " "), function(fields) {
    # A container sees only a branch of the tree: field 4 says which, and field 5 where it is.
    branch <- steps(fields[4])
    inside <- identical(utils::head(group, length(branch)), branch)
    below <- group[inside & seq_along(group) > length(branch)]
    rev(Reduce(file.path, below, paste0(root, fields[5]), accumulate = TRUE))
  })
  as.character(unlist(folders))
}

read_system_file <- function(path) {
  if (file.access(path, 4) == 0) readLines(path, warn = FALSE) else character()
}

number_after <- function(label, lines) {
  rest <- substring(lines[startsWith(lines, label)], nchar(label) + 1)
  as_whole_number(sub("^ *([^ ]+).*", "\\1", rest))
}

# Words such as "max" and "unlimited" become NA.
as_whole_number <- function(text) as.double(replace(text, !grepl("^[0-9]+$", text), NA))
