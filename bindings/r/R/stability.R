# Stability selection.

stability_selection <- function(x, y, lambda = NULL, ..., progress = FALSE) {
  keywords <- list(y = y, lambda2 = lambda, ...)
  state <- new_state(ask("select", table = as_table(x), keywords = keywords, progress = progress))
  fields <- ask("describe", list(state))
  names(fields$frequency) <- ask("terms", list(state))
  names(fields$selected) <- names(fields$frequency)[fields$selected]
  structure(fields, class = "enet_stability", larsen = state)
}

print.enet_stability <- function(x, digits = 3, ...) {
  cat(length(x$selected), " of ", length(x$frequency), " terms reach the frequency ",
      format(x$threshold, digits = digits), ", in ", x$subsamples, " halves with ", x$variables, " variables each.\n",
      "The most frequent:\n", sep = "")
  print(most_frequent(x, 5), digits = digits)
  invisible(x)
}

plot.enet_stability <- function(x, ...) {
  shown <- rev(most_frequent(x, 15))
  usual <- list(xlim = c(0, 1), xlab = "Share of the halves that select it", pch = ifelse(shown >= x$threshold, 19, 1))
  draw(graphics::dotchart, list(shown, names(shown)), usual, list(...))
  graphics::abline(v = x$threshold, lty = 2)
  invisible()
}

most_frequent <- function(x, others) utils::head(sort(x$frequency, decreasing = TRUE), length(x$selected) + others)
