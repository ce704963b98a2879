# R's glmnet and elasticnet. Takes the arguments of worker.rs, after the peer's name.
suppressMessages({ library(elasticnet); library(glmnet) })
args <- commandArgs(TRUE)
n <- as.integer(args[4])
lambda2 <- as.numeric(args[5])
steps <- as.integer(args[6])
numbers <- function(suffix, kind) {
  file <- paste0(args[3], suffix)
  readBin(file, kind, file.size(file) / 8, size = 8)
}
if (args[2] == "sparse") {
  # Here the fifth argument is the last penalty, as a share of the first, and the sixth counts the columns.
  x <- Matrix::sparseMatrix(numbers(".rows", "integer"), p = numbers(".offsets", "integer"), x = numbers(".values", "double"),
                            dims = c(n, steps), index1 = FALSE)
  y <- numbers("", "double")
  glmnet.control(fdev = 0, devmax = 1)
} else {
  values <- matrix(numbers("", "double"), n)
  x <- values[, -ncol(values)]
  y <- values[, ncol(values)]
  rm(values)
}
ridges <- c(0, 0.01, 0.1, 1, 10, 100)

work <- switch(paste(args[1], args[2]),
  "glmnet fit" = function() glmnet(x, y, alpha = if (lambda2 > 0) 0.5 else 1, control = list(dfmax = if (steps > 0) steps else ncol(x) + 1)),
  "glmnet sparse" = function() glmnet(x, y, lambda.min.ratio = lambda2),
  "glmnet cv" = function() for (alpha in 1 / (1 + ridges)) cv.glmnet(x, y, alpha = alpha, foldid = seq_len(n) %% 10 + 1),
  "glmnet tune" = function() for (alpha in c(0, 0.1, 0.5, 1)) cv.glmnet(x, y, alpha = alpha, foldid = seq_len(n) %% 10 + 1),
  "enet fit" = function() if (steps > 0) enet(x, y, lambda2, max.steps = steps) else enet(x, y, lambda2),
  # One of the six, since they take minutes together.
  "enet cv" = function() cv.enet(x, y, K = 10, lambda = 0.1, s = seq(0, 1, length = 100), mode = "fraction", plot.it = FALSE))

# The rule of clock/mod.rs.
timed <- function() { start <- Sys.time(); work(); as.numeric(Sys.time() - start, units = "secs") }
times <- timed()
if (times <= 3) {
  times <- c()
  while (length(times) < 3 || sum(times) < 1) times <- c(times, timed())
}
cat(sprintf('{"seconds": %g}\n', sort(times)[length(times) %/% 2 + 1]))
