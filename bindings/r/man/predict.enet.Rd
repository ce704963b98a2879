\name{predict.enet}
\alias{predict.enet}
\alias{coef.enet}
\alias{enet_model}
\alias{coef.enet_model}
\alias{predict.enet_model}
\alias{plot.enet_model}
\alias{print.enet_model}
\title{Coefficients and Predictions on a Path}
\description{
\code{predict} is that of \pkg{elasticnet}. \code{coef} gives the intercept and every term. \code{enet_model} takes one
position out of the path, as a model that is small and holds nothing from which rows can be rebuilt. A model from a file
has only the columns that it uses.
}
\usage{
\method{predict}{enet}(object, newx, s, type = c("fit", "coefficients"),
        mode = c("step", "fraction", "norm", "penalty", "variables", "criterion"),
        naive = FALSE, ...)

\method{coef}{enet}(object, s, mode = "step", naive = FALSE, ...)

enet_model(object, s, mode = "step", naive = FALSE)

\method{coef}{enet_model}(object, ...)

\method{predict}{enet_model}(object, newx = newdata, ..., newdata)

\method{plot}{enet_model}(x, ...)

\method{print}{enet_model}(x, digits = 5, ...)
}
\arguments{
\item{object, x}{A fit or a model. \code{enet_model} also takes the result of \code{\link{tune_enet}}.}
\item{newx, newdata}{New rows, with no missing value unless the fit imputed. After a fit on a matrix, columns are taken by
  place, unless they have the fit's names in other places. Otherwise they are found by name, and only
  those that the model uses are needed. After imputing, a new level gets the average effect of the known ones.}
\item{s}{Positions. Without any, \code{predict} gives every knot, and \code{coef} the chosen position if there is one.}
\item{type}{Predictions, or the coefficients of the variables that ever enter.}
\item{mode}{What \code{s} is: a step, counting from 1; a fraction of the last L1 norm; an L1 norm; an L1 penalty; the
  most variables in the model; or one of the criteria \code{"cp"}, \code{"aic"}, \code{"bic"} and \code{"gcv"} of
  \code{\link{enet_knots}}. For a tuning it is by default that which was tuned by.}
\item{naive}{Whether to undo the factor 1 + lambda.}
\item{digits}{Significant digits.}
\item{...}{For \code{plot}, graphical parameters.}
}
\value{
For a path, \code{predict} gives a list of \code{s}, \code{fraction} (the share of the way along the mode's axis),
\code{mode}, and \code{fit} or \code{coefficients}. \code{coef} gives a vector, or a row for each position.
For a model, both give vectors.
}
\examples{
data(diabetes)
fit <- enet(diabetes$x, diabetes$y, lambda = 1)
predict(fit, diabetes$x[1:3, ], s = 0.45, mode = "fraction")$fit
coef(fit, s = 3, mode = "variables")
enet_model(fit, "bic", mode = "criterion")
}
