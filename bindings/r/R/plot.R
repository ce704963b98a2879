# The path on R's own device.

plot.enet <- function(x, xvar = c("fraction", "penalty", "L1norm", "step"), use.color = FALSE, ...) {
  xvar <- match.arg(xvar)
  along <- switch(xvar,
    fraction = x$L1norm / max(x$L1norm, .Machine$double.xmin),
    penalty = x$penalty,
    L1norm = x$L1norm,
    step = seq_along(x$L1norm)
  )
  knots <- visible_knots(along, length(x$allset))
  lines <- path_coefficients(x, list(step = knots - 1)) * rep(x$normx, each = length(knots))
  ends <- lines[length(knots), ]
  # A line is broken where a concave penalty's solution jumps.
  rows <- sort(c(knots, intersect(state_of(x)$about$jumps, knots) - 0.5))
  lines <- if (length(ends)) lines[match(rows, knots), , drop = FALSE] else rep(0, length(rows))
  label <- c(fraction = "s, the fraction of the L1 norm", penalty = "L1 penalty", L1norm = "L1 norm", step = "Step")
  draw(
    graphics::matplot,
    list(along[ceiling(rows)], lines),
    list(
      type = "l", lty = 1, col = if (use.color) seq_len(max(length(ends), 1)) else 1,
      xlab = label[[xvar]], ylab = "Standardised coefficient"
    ),
    list(...)
  )
  graphics::abline(h = 0, lty = 3)
  name_ends(along[length(along)], ends, if (is.null(x$vn)) x$allset else x$vn[x$allset], xvar != "penalty")
  invisible()
}

# A wide path has more knots than any device can show, or memory hold.
visible_knots <- function(along, lines) {
  if (as.double(length(along)) * lines <= 1e6) return(seq_along(along))
  bins <- ceiling((along - min(along)) / diff(range(along)) * max(50, 1e6 / lines))
  union(which(!duplicated(bins)), length(along))
}

# The largest first, and then each that has room.
name_ends <- function(end, ends, names, on_right) {
  room <- graphics::strheight("M", cex = 0.7) * 1.4
  named <- integer()
  for (j in utils::head(order(-abs(ends)), 200)) {
    if (all(abs(ends[named] - ends[j]) > abs(room))) named <- c(named, j)
  }
  if (length(named) == 0) return()
  if (on_right && max(graphics::strwidth(names[named], "inches", cex = 0.7)) < graphics::par("mai")[4] - 0.1) {
    graphics::axis(4, ends[named], names[named], las = 1, cex.axis = 0.7, tcl = -0.2, mgp = c(0, 0.3, 0), gap.axis = -1)
  } else {
    graphics::text(end, ends[named], names[named], adj = c(on_right, -0.3), cex = 0.7)
  }
}

# The user's graphical parameters replace ours. The data stays out of the call, which `plot` would deparse.
draw <- function(painter, data, usual, given) {
  paint <- function(...) painter(data[[1]], data[[2]], ...)
  do.call(paint, c(usual[setdiff(names(usual), names(given))], given), quote = TRUE)
}

draw_errors <- function(s, error, standard_error, bars, usual) {
  spread <- if (bars) standard_error else 0
  usual$ylim <- range(error - spread, error + spread, na.rm = TRUE)
  draw(graphics::plot, list(s, error), c(usual, ylab = "Cross-validated error"), list())
  if (bars) graphics::segments(s, error - spread, s, error + spread, col = "grey50")
}
