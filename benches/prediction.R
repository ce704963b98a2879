# The predictions of cv.glmnet at the best of four alphas, for prediction.py.
suppressMessages(library(glmnet))
files <- commandArgs(TRUE)
train <- read.csv(files[1])
test <- as.matrix(read.csv(files[2]))
x <- as.matrix(train[colnames(test)])
tune <- function(alpha) cv.glmnet(x, train$y, alpha = alpha, foldid = train$fold)
fits <- lapply(c(0, 0.1, 0.5, 1), tune)
best <- fits[[which.min(sapply(fits, function(fit) min(fit$cvm)))]]
cat(sprintf("%.17g", predict(best, test, s = "lambda.min")), sep = "\n")
