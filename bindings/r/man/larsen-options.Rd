\name{larsen-options}
\alias{larsen-options}
\alias{larsen}
\title{Options of a Fit}
\description{
\code{\link{enet}}, \code{\link{cv.enet}}, \code{\link{tune_enet}} and \code{\link{stability_selection}} take the
options of the \command{larsen} command, written with underscores or dots.
}
\section{The data}{\describe{
\item{\code{weights}, \code{counts}}{Relative weights as in \code{lm}, or how often each row occurs: a vector, or the
  name of a column.}
\item{\code{ignore}, \code{categorical}}{Names of columns to leave out, or to take as categories.}
\item{\code{reference}}{The levels that the others are compared with, as in \code{c(site = "north")}.}
\item{\code{impute}}{With \code{TRUE}, a missing number gets its column's mean and a missing level is a level, in
  predictions too. There a new level gets the average effect, unless it looks like a known one spelt otherwise.}
\item{\code{drop_missing}}{With \code{TRUE}, rows with a missing value are left out of the fit.}
}}
\section{The model}{\describe{
\item{\code{naive}, \code{corrected}}{With \code{TRUE}, the estimate without or with the factor 1 + lambda.}
\item{\code{intercept}, \code{normalize}}{As for \code{enet}.}
\item{\code{max_steps}, \code{max_variables}, \code{min_penalty}, \code{max_fraction}}{Early stops. Only the last keeps
  the fraction relative to the whole path.}
\item{\code{penalty_factors}}{A factor for each term's L1 penalty, or for some by name: 0 keeps it in unshrunk, and
  \code{Inf} leaves it out.}
\item{\code{positive}, \code{signs}}{\code{TRUE} for no negative coefficient, or -1, 0 or 1 for each term.}
\item{\code{method}}{\code{"lar"} lets no variable leave.}
\item{\code{adaptive}, \code{garrote}, \code{first_fit}}{The exponent of the adaptive penalty, or \code{TRUE} for the
  garrote; and their first fit, as \code{c(lambda, s)}.}
\item{\code{glmnet}, \code{sklearn}, \code{sklearn_scaled}}{That package's two parameters, such as
  \code{c(alpha, lambda)}. The path passes through its answer, which \code{coef} then gives.}
\item{\code{noise_variance}}{The variance in the criteria.}
}}
\section{Other penalties}{
These are solved on a grid, whose points stand in for the knots, and give the naive estimate.
\describe{
\item{\code{scad}, \code{mcp}, \code{lq}}{The penalty's parameter; 3.7, 3 and 0.5 are usual.}
\item{\code{group_lasso}, \code{orthonormal_groups}, \code{sup_norm}}{\code{TRUE} for that penalty on groups.}
\item{\code{term_groups}}{A group for each term, or for some by name. By default each factor is a group.}
\item{\code{penalties}}{The grid of L1 penalties.}
}}
\section{Resources}{\describe{
\item{\code{threads}}{By default one per core. Give 1 inside \code{mclapply}.}
\item{\code{memory_limit}}{Bytes, or a size such as \code{"32G"}. A job that needs more is refused; the default is 8 GiB.}
\item{\code{for_saving}}{With \code{TRUE}, a wide path fits more slowly and saves faster.}
}}
