\name{cv.enet}
\alias{cv.enet}
\title{Cross-Validation on a Grid, as in elasticnet}
\description{
The K-fold error of one ridge penalty at given positions. After \code{set.seed} it has the folds and the numbers of
\pkg{elasticnet}. \code{\link{tune_enet}} chooses better.
}
\usage{
cv.enet(x, y, K = 10, lambda, s, mode, trace = FALSE, plot.it = TRUE, se = TRUE, ...)
}
\arguments{
\item{x, y, lambda}{As for \code{\link{enet}}.}
\item{K}{The number of folds.}
\item{s, mode}{Positions on each fold's own path, and \code{"step"}, \code{"fraction"}, \code{"norm"} or \code{"penalty"}.}
\item{trace}{Whether a long run shows how far it is.}
\item{plot.it, se}{Whether to draw the curve, and its standard errors.}
\item{...}{Other arguments of \code{enet}, and \link[=larsen-options]{options}.}
}
\value{Invisibly, a list of \code{s}, the errors \code{cv} and their standard errors \code{cv.error}. They are
\code{NA} past an early stop.}
\examples{
data(diabetes)
set.seed(1)
found <- cv.enet(diabetes$x, diabetes$y, lambda = 0.1, s = seq(0, 1, length = 50), mode = "fraction")
found$s[which.min(found$cv)]
}
