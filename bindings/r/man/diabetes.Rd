\name{diabetes}
\alias{diabetes}
\alias{diabetes_raw}
\docType{data}
\title{Progression of Diabetes}
\description{Ten baseline measurements of 442 patients, and the progression of their disease a year later.}
\usage{
data(diabetes)
data(diabetes_raw)
}
\format{
\code{diabetes_raw} is a data frame of the measurements as taken, and the response \code{y}.
\code{diabetes} has \code{y}, the matrix \code{x} of those columns centred and scaled to unit norm, and the matrix
\code{x2}, which adds their squares and products. These agree with the copy in \pkg{elasticnet} to about five digits.
}
\source{
Efron, Hastie, Johnstone and Tibshirani (2004), \dQuote{Least Angle Regression}, \emph{Annals of Statistics} 32,
407--499. The values are from scikit-learn, under the licence in this package's file \file{NOTICE}.
}
\keyword{datasets}
