\name{plot.enet}
\alias{plot.enet}
\alias{enet_svg}
\title{Figures}
\description{
\code{plot} draws the standardised coefficients on the current device, in the data's coordinates, so that
\code{abline(v = s)} marks a position. \code{enet_svg} gives the library's own figures.
}
\usage{
\method{plot}{enet}(x, xvar = c("fraction", "penalty", "L1norm", "step"), use.color = FALSE, ...)

enet_svg(object, file = NULL, ..., s, mode = "step")
}
\arguments{
\item{x}{A fit. If its knots times its variables pass a million, the lines go through some of the knots.}
\item{xvar}{What runs along the bottom.}
\item{use.color}{Whether the lines are coloured.}
\item{object}{A fit, a model, or the result of \code{\link{tune_enet}} or \code{\link{stability_selection}}. A list of
  fits or of tunings is drawn side by side.}
\item{file}{Where to write the SVG, if anywhere.}
\item{...}{For \code{plot}, graphical parameters. For \code{enet_svg}: \code{title}, \code{size} (two numbers of pixels),
  \code{axis}, \code{log}, \code{zoom} (two numbers), \code{scale}, \code{highlight} (names), \code{labels} (a count);
  and for a tuning \code{path = TRUE} or \code{predictions = TRUE} in place of its curves.}
\item{s, mode}{A position to mark on a path, as for \code{\link{predict.enet}}.}
}
\value{\code{enet_svg} gives the SVG as a string, invisibly if it wrote a file.}
\examples{
data(diabetes)
fit <- enet(diabetes$x, diabetes$y, lambda = 1)
plot(fit, use.color = TRUE)
abline(v = 0.45, lty = 2)
enet_svg(fit, tempfile(fileext = ".svg"), s = 0.45, mode = "fraction")
}
