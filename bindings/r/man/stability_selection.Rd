\name{stability_selection}
\alias{stability_selection}
\alias{plot.enet_stability}
\alias{print.enet_stability}
\title{Stability Selection}
\description{Finds the terms that are selected in most random halves of the rows, with a bound on the expected number
of false selections.}
\usage{
stability_selection(x, y, lambda = NULL, ..., progress = FALSE)

\method{plot}{enet_stability}(x, ...)

\method{print}{enet_stability}(x, digits = 3, ...)
}
\arguments{
\item{x, y, progress}{As for \code{\link{enet}}. For the methods, \code{x} is a result.}
\item{lambda}{The ridge penalty; by default 0.}
\item{...}{The \link[=larsen-options]{options} of a fit, and \code{variables} (in each half's model),
  \code{subsamples} (100), \code{false_positives} (1), \code{seed} (1) and \code{group_column}. For \code{plot},
  graphical parameters.}
\item{digits}{Significant digits.}
}
\value{A list with each term's \code{frequency}, the \code{threshold}, the places of the terms that are
\code{selected}, and the settings.}
\references{Meinshausen and Buehlmann (2010), \dQuote{Stability selection}, \emph{Journal of the Royal Statistical
Society B} 72, 417--473.}
\examples{
data(diabetes)
stability_selection(diabetes$x2, diabetes$y)
}
