\name{tune_enet}
\alias{tune_enet}
\alias{coef.enet_tuning}
\alias{predict.enet_tuning}
\alias{plot.enet_tuning}
\alias{print.enet_tuning}
\title{Exact Cross-Validation of s and lambda Together}
\description{
Finds the least cross-validated error over every position of the path and several ridge penalties, with the better of
the corrected and the naive estimate, and refits on all the rows.
}
\usage{
tune_enet(x, y, lambda = NULL, ..., progress = FALSE)

\method{coef}{enet_tuning}(object, ...)

\method{predict}{enet_tuning}(object, newx = newdata, ..., newdata)

\method{plot}{enet_tuning}(x, ...)

\method{print}{enet_tuning}(x, digits = 4, ...)
}
\arguments{
\item{x, y, progress}{As for \code{\link{enet}}. For the methods, \code{x} is a tuning.}
\item{lambda}{The ridge penalties; by default 0, 0.01, 0.1, 1, 10 and 100.}
\item{...}{The \link[=larsen-options]{options} of a fit, and those below. For \code{coef} and \code{predict}, another
  position, as for \code{\link{enet_model}}. For \code{plot}, graphical parameters.}
\item{object}{A tuning.}
\item{newx, newdata}{As for \code{\link{predict.enet}}.}
\item{digits}{Significant digits.}
}
\section{Options}{\describe{
\item{\code{folds}}{Their number, by default 10, or a fold for each row.}
\item{\code{seed}}{By default 1. It gives the folds of the command and of Python; \code{set.seed} has no effect.}
\item{\code{fold_column}, \code{group_column}}{Each row's fold, or its group, which stays whole in one fold: a vector,
  or the name of a column.}
\item{\code{leave_one_out}, \code{forward_chaining}}{\code{TRUE} for a fold per row, or for rows in time order.}
\item{\code{repeats}}{Pools so many random partitions.}
\item{\code{nested}}{With \code{TRUE}, also predicts each fold with a model that was tuned without it. That error is
  the one to report.}
\item{\code{predictions}}{With \code{TRUE}, gives out-of-fold predictions without nesting.}
\item{\code{one_se}}{With \code{TRUE}, chooses the most regularised position within one standard error.}
\item{\code{by}, \code{grid}, \code{grid_values}}{What to tune by, and a number of positions or a list of them in place
  of the exact search.}
}}
\value{
A list of class \code{"enet_tuning"}.
\item{best, one_se, choice}{The minimum, the one-standard-error choice, and the one that is taken. Each has
  \code{lambda2}, \code{estimate}, \code{s}, \code{error}, \code{standard_error}, \code{r2} and \code{variables}.}
\item{model, one_se_model}{The \code{\link{enet_model}} at the choice, and at the one-standard-error choice.}
\item{path}{The refitted \code{\link{enet}}, built when it is asked for.}
\item{curves}{For each ridge penalty, \code{s}, \code{error}, \code{standard_error} and \code{fold_errors}.}
\item{nested, predictions}{If asked for, the nested \code{error}, and each row's out-of-fold prediction.}
}
\examples{
data(diabetes)
tuned <- tune_enet(diabetes$x, diabetes$y, nested = TRUE)
tuned
plot(tuned)
predict(tuned, diabetes$x[1:3, ])
}
