# What the R sides of the benchmarks share.

# The files of designs.write, or of sparse_data.write.
read_data <- function(file, n) {
  numbers <- function(suffix, kind) readBin(paste0(file, suffix), kind, file.size(paste0(file, suffix)) / 8, size = 8)
  values <- matrix(numbers("", "double"), n)
  if (ncol(values) > 1) return(list(x = values[, -ncol(values)], y = values[, ncol(values)]))
  offsets <- numbers(".offsets", "integer")
  x <- Matrix::sparseMatrix(numbers(".rows", "integer"), p = offsets, x = numbers(".values", "double"),
                            dims = c(n, length(offsets) - 1), index1 = FALSE)
  list(x = x, y = values[, 1])
}

# By the rule of clock/mod.rs.
report <- function(work) {
  timed <- function() {
    start <- Sys.time()
    work()
    as.numeric(Sys.time()) - as.numeric(start)
  }
  times <- timed()
  if (times <= 3) {
    times <- numeric()
    while (length(times) < 3 || sum(times) < 1) times[length(times) + 1] <- timed()
  }
  cat(sprintf('{"seconds": %g}\n', sort(times)[length(times) %/% 2 + 1]))
}
