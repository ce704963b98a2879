\name{enet}
\alias{enet}
\alias{print.enet}
\alias{enet_knots}
\title{The Exact Elastic-Net Path}
\description{
Finds every knot of the elastic-net path for one ridge penalty, from the empty model to ridge regression or least
squares. The arguments and the result are those of the \pkg{elasticnet} package.
}
\usage{
enet(x, y, lambda = 0, max.steps, normalize = TRUE, intercept = TRUE,
     trace = FALSE, eps = .Machine$double.eps, ..., progress = FALSE)

\method{print}{enet}(x, ...)

enet_knots(object)
}
\arguments{
\item{x}{A numeric matrix, a sparse \pkg{Matrix} or a data frame. A matrix of doubles is not copied. A factor or
  character column has an indicator for each level but its first. For \code{print}, a fit.}
\item{y}{The response, or the name of its column in \code{x}.}
\item{lambda}{The ridge penalty. With 0 the path is the lasso's.}
\item{max.steps}{Stops after so many steps.}
\item{normalize}{Whether the columns are scaled to unit norm.}
\item{intercept}{Whether the columns and the response are centred.}
\item{trace}{Whether to list the moves.}
\item{eps}{Not used. The solver takes its tolerances from the data.}
\item{...}{Any of the \link[=larsen-options]{options}, such as \code{weights} or \code{scad}.}
\item{progress}{Whether a long fit shows how far it is.}
\item{object}{A fit.}
}
\details{
The estimate is \eqn{1 + \lambda}{1 + lambda} times the minimiser of
\eqn{|y - X\beta|^2 + \lambda|\beta|^2 + \lambda_1|\beta|_1}{|y - Xb|^2 + lambda |b|^2 + penalty |b|_1}.

The numbers differ from those of \pkg{elasticnet} only where it fails. Tied columns get the true solution. A
constant column has coefficient 0, and a constant response a path of one knot. A dependent column stays out only while
it is dependent. A wide lasso without an intercept goes on to an exact fit. \code{sigma2} and \code{Cp} are \code{NA}
where the variance would be negative.

A fit survives \code{saveRDS} and \code{parallel::mclapply}. The rows can be rebuilt from a path with as many columns
as rows, so share an \code{\link{enet_model}} instead.
}
\value{
\code{enet} gives a list of class \code{"enet"}, in which step 1 is the empty model.
\item{call, lambda, vn}{The call, the ridge penalty and the names of the terms.}
\item{actions}{For each step, the variables that enter, and with a minus those that leave.}
\item{allset}{The variables that are ever in the model.}
\item{beta.pure}{Their coefficients, with a row for each knot. Once knots times terms pass 5,000, this and \code{actions} are
  built when they are first asked for; until then \code{str}, \code{attach} and \code{unclass} see \code{NULL}.}
\item{mu, meanx, normx}{The mean of the response, and the means and scales of those variables.}
\item{L1norm, penalty}{The L1 norm of the standardised coefficients, and the L1 penalty, at each knot.}
\item{df, Cp, sigma2}{One more than the number of variables, Mallows' Cp, and the variance from the last knot.}

\code{enet_knots} gives a data frame with the library's own statistics for each knot. Its degrees of freedom are the
trace of the smoother, and its criteria take the variance from least squares.
}
\references{Zou and Hastie (2005), \dQuote{Regularization and variable selection via the elastic net},
\emph{Journal of the Royal Statistical Society B} 67, 301--320.}
\seealso{\code{\link{predict.enet}}, \code{\link{plot.enet}}, \code{\link{cv.enet}}, \code{\link{tune_enet}}}
\examples{
data(diabetes)
fit <- enet(diabetes$x, diabetes$y, lambda = 1)
fit
enet(iris, "Sepal.Length", group_lasso = TRUE)$allset
}
