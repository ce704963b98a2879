data(diabetes_raw, package = "larsen", envir = environment())
x <- as.matrix(diabetes_raw[1:10])
y <- diabetes_raw$y

noise <- function(n, p, seed = 1) {
  set.seed(seed)
  x <- matrix(rnorm(n * p), n)
  list(x = x, y = x[, 1] - 2 * x[, 2] + rnorm(n))
}

# To record elasticnet's answers again, attach it, source this file and run
# saveRDS(old_script(), "recorded.rds").
old_script <- function() {
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  fields <- c("actions", "allset", "beta.pure", "vn", "mu", "normx", "meanx", "lambda", "L1norm", "df", "Cp", "sigma2")
  lasso <- enet(x, y)
  short <- enet(x, y, 1, max.steps = 4, normalize = FALSE)
  at <- list(step = c(1, 3.5), fraction = c(0.6, 0.2), norm = c(500, 900), penalty = c(700, 200))
  tune <- function(s, mode) {
    set.seed(3210)
    cv.enet(x, y, K = 7, lambda = 0.1, s = s, mode = mode)
  }
  plot.enet(lasso, xvar = "L1norm")
  list(
    coordinates = graphics::par("usr")[1:2], lasso = lasso[fields], short = short[c(fields, "penalty")],
    coefficients = Map(function(s, mode) predict.enet(lasso, s = s, type = "coef", mode = mode), at, names(at)),
    fitted = predict(short, x[1:3, ], naive = TRUE), tuned = Map(tune, at, names(at))
  )
}
