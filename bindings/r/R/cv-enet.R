# elasticnet's cross-validation: one lambda, on a grid, with its folds.

cv.enet <- function(x, y, K = 10, lambda, s, mode, trace = FALSE, plot.it = TRUE, se = TRUE, ...) {
  mode <- match.arg(mode, c("step", "fraction", "norm", "penalty"))
  table <- as_table(x)
  if (!is.numeric(K) || length(K) != 1 || !isTRUE(K >= 2 && K == round(K))) {
    refuse("`K` must be a whole number, at least 2")
  }
  if (length(lambda) != 1) refuse("`lambda` must be one number; tune_enet() compares several")
  grid <- if (mode == "step") from_zero(s) else s
  folds <- integer(table$rows)
  folds[sample.int(table$rows)] <- rep_len(seq_len(min(K, table$rows)), table$rows)
  options <- list(y = y, lambda2 = lambda, fold_column = folds, by = mode, grid_values = grid, rescale_folds = FALSE)
  tuned <- ask("tune", table = table, keywords = as_in_elasticnet(c(options, enet_options(...))), progress = trace)
  curve <- ask("describe", list(new_state(tuned)))$curves[[1]]
  note_memory(table$rows, NCOL(x))
  # The library sorts the grid, and leaves out what lies past an early stop.
  places <- match(grid, curve$s)
  found <- list(s = s, cv = curve$error[places], cv.error = curve$standard_error[places])
  if (plot.it) draw_errors(s, found$cv, found$cv.error, se, list(type = "b", xlab = mode))
  invisible(found)
}

# The rest of `enet`'s arguments, which scripts may abbreviate.
enet_options <- function(max.steps = NULL, normalize = NULL, intercept = NULL, eps = NULL, ...) {
  list(max.steps = max.steps, normalize = normalize, intercept = intercept, ...)
}
