# R's column of interfaces.py: interfaces.R PACKAGE JOB FILE ROWS OPTIONS, where OPTIONS is R code.
args <- commandArgs(TRUE)
suppressMessages(library(args[1], character.only = TRUE))
source(file.path(dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE))), "shared.R"))
data <- read_data(args[3], as.integer(args[4]))
x <- data$x
y <- data$y
options <- eval(str2lang(paste0("list(", args[5], ")")))
with_options <- function(name) as.call(c(as.name(name), quote(x), quote(y), options))

fit <- if (args[2] %in% c("predict", "plot", "save")) eval(with_options("enet"))
work <- switch(args[2],
  fit = with_options("enet"),
  cv = with_options("tune_enet"),
  cv.enet = with_options("cv.enet"),
  stability = with_options("stability_selection"),
  predict = quote(predict(fit, x, 1:20 / 20, mode = "fraction")),
  plot = quote(enet_svg(fit)),
  save = quote(load_enet(save_enet(fit, paste0(args[3], ".json"))))
)
report(function() eval(work))
