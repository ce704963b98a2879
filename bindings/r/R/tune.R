# The exact cross-validation over s and lambda together.

tune_enet <- function(x, y, lambda = NULL, ..., progress = FALSE) {
  table <- as_table(x)
  options <- list(y = y, lambda2 = lambda, ...)
  grid <- chartr(".", "_", names(options)) == "grid_values"
  if (identical(options[["by"]], "step") || identical(options[["method"]], "lar") && is.null(options[["by"]])) {
    options[grid] <- lapply(options[grid], from_zero)
  }
  tuned <- new_tuning(ask("tune", table = table, keywords = options, progress = progress), reads_by_name(x, options))
  note_memory(table$rows, length(tuned$model$coefficients))
  if (!is.null(tuned$predictions)) names(tuned$predictions) <- row_labels(x)
  tuned
}

new_tuning <- function(result, by_name) {
  state <- new_state(result, by_name = by_name)
  fields <- ask("describe", list(state))
  fields$model <- new_model(fields$model, by_name)
  fields$one_se_model <- new_model(fields$one_se_model, by_name)
  if (fields$by == "step") fields <- steps_from_one(fields)
  structure(c(fields, list(path = NULL)), class = "enet_tuning", lazy = "path", larsen = state)
}

steps_from_one <- function(fields) {
  for (k in which(names(fields) == "s")) fields[[k]] <- fields[[k]] + 1
  lapply(fields, function(own) if (is.list(own) && !is.object(own)) steps_from_one(own) else own)
}

# It is not kept, or serialising would write the path twice.
tuned_path <- function(tuned) {
  state <- new_state(ask("path", list(tuned)), by_name = state_of(tuned)$by_name)
  new_enet(state, names(tuned$model$coefficients))
}

coef.enet_tuning <- function(object, ...) coef(enet_model(object, ...))

predict.enet_tuning <- function(object, newx = newdata, ..., newdata) predict(enet_model(object, ...), newx)

print.enet_tuning <- function(x, digits = 4, ...) {
  row <- function(choice) {
    or_na <- function(value) if (is.null(value)) NA else value
    data.frame(
      lambda = choice$lambda2, estimate = choice$estimate, s = choice$s, error = choice$error,
      se = choice$standard_error, r2 = or_na(choice$r2), variables = or_na(choice$variables)
    )
  }
  cat(x$folds, "-fold cross-validation by ", x$by, ". The least error of each lambda:\n", sep = "")
  print(do.call(rbind, lapply(x$curves, function(curve) row(curve$best))), digits = digits, row.names = FALSE)
  cat("\nThe choices. Their errors are optimistic, since they were chosen for being low:\n")
  print(rbind(minimum = row(x$best), "one s.e." = row(x$one_se)), digits = digits)
  if (!is.null(x$nested)) {
    cat("\nThe nested error is ", format(x$nested$error, digits = digits), " (s.e. ",
        format(x$nested$standard_error, digits = digits), ").\n", sep = "")
  }
  if (!is.null(x$lambda2_edge)) cat("The best lambda is the", x$lambda2_edge, "that was tried.\n")
  if (x$choice$at_edge) cat("The choice is where an early stop ends the search.\n")
  invisible(x)
}

plot.enet_tuning <- function(x, ...) {
  lambdas <- vapply(x$curves, `[[`, 0, "lambda2")
  best <- x$curves[[match(x$best$lambda2, lambdas)]]
  usual <- list(
    type = "n", xlab = if (grepl("fraction", x$by)) "s, the fraction of the L1 norm" else x$by,
    ylab = "Cross-validated error", xlim = range(unlist(lapply(x$curves, `[[`, "s"))),
    ylim = c(min(best$error - best$standard_error), max(best$error[1], x$best$error + 3 * x$best$standard_error))
  )
  draw(graphics::plot, list(best$s, best$error), usual, list(...))
  band <- c(best$error - best$standard_error, rev(best$error + best$standard_error))
  graphics::polygon(c(best$s, rev(best$s)), band, col = "grey90", border = NA)
  widths <- ifelse(lambdas == best$lambda2, 2.5, 1)
  for (k in seq_along(lambdas)) graphics::lines(x$curves[[k]]$s, x$curves[[k]]$error, col = k, lwd = widths[k])
  graphics::abline(v = x$choice$s, lty = 2)
  graphics::legend("bottom", legend = c("lambda", lambdas), col = c(NA, seq_along(lambdas)), lwd = c(1, widths),
                   horiz = TRUE, inset = c(0, 1), xpd = TRUE, bty = "n", cex = 0.7, seg.len = 1, x.intersp = 0.3)
  graphics::box()
  invisible()
}
