\name{save_enet}
\alias{save_enet}
\alias{load_enet}
\title{Files for the Command and Python}
\description{Writes and reads larsen's own JSON files. An old file is replaced in one step, or stays whole.}
\usage{
save_enet(object, file, ...)

load_enet(file)
}
\arguments{
\item{object}{The result of \code{\link{enet}}, \code{\link{enet_model}} or \code{\link{tune_enet}}.}
\item{file}{The name of the file.}
\item{...}{For a tuning, \code{keep_path}. With as many columns as rows its file otherwise holds only the curves and
  the two chosen models, since the rows can be rebuilt from a wide path.}
}
\value{\code{load_enet} gives the kind of object that was saved. It finds the columns of new data by name, if they have names.}
\examples{
file <- tempfile(fileext = ".json")
save_enet(tune_enet(mtcars, "mpg"), file)
predict(load_enet(file), mtcars[1:3, ])
}
