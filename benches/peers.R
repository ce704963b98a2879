# R's glmnet and elasticnet. Takes the arguments of worker.rs, after the peer's name.
suppressMessages(library(elasticnet))
suppressMessages(library(glmnet))
source(file.path(dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE))), "shared.R"))
args <- commandArgs(TRUE)
data <- read_data(args[3], as.integer(args[4]))
x <- data$x
y <- data$y
# For sparse data, this is the last penalty as a share of the first.
lambda2 <- as.numeric(args[5])
steps <- as.integer(args[6])
if (args[2] == "sparse") glmnet.control(fdev = 0, devmax = 1)
tune <- function(alphas) for (alpha in alphas) cv.glmnet(x, y, alpha = alpha, foldid = seq_along(y) %% 10 + 1)

report(switch(paste(args[1], args[2]),
  "glmnet fit" = function() {
    glmnet(x, y, alpha = if (lambda2 > 0) 0.5 else 1, control = list(dfmax = if (steps > 0) steps else ncol(x) + 1))
  },
  "glmnet sparse" = function() glmnet(x, y, lambda.min.ratio = lambda2),
  "glmnet cv" = function() tune(1 / (1 + c(0, 0.01, 0.1, 1, 10, 100))),
  "glmnet tune" = function() tune(c(0, 0.1, 0.5, 1)),
  # One of the six, since they take minutes together.
  "enet cv" = function() cv.enet(x, y, lambda = 0.1, s = seq(0, 1, length = 100), mode = "fraction", plot.it = FALSE)
))
