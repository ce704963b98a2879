# One model, which is all that predicting needs.

enet_model <- function(object, s, mode = "step", naive = FALSE) {
  is_own <- missing(s) && isFALSE(naive)
  if (inherits(object, "enet_model")) return(if (is_own) object else refuse("a model has only its own position"))
  if (inherits(object, "enet_tuning")) {
    if (is_own) return(object$model)
    if (missing(mode)) mode <- sub("refit-", "", object$by)
    object <- object$path
  }
  if (missing(s) && !state_of(object)$about$has_choice) refuse("give a position as `s` and `mode`, or use tune_enet()")
  at <- if (missing(s)) list(naive = naive) else position(object, s, position_mode(mode), naive)
  new_model(ask("at", list(object), keywords = at), state_of(object)$by_name)
}

new_model <- function(result, by_name) {
  state <- new_state(result, by_name = by_name)
  fields <- ask("describe", list(state))
  names(fields$coefficients) <- ask("terms", list(state))
  fields$step <- fields$step + 1
  state$terms <- length(fields$coefficients)
  structure(fields, class = "enet_model", larsen = state)
}

coef.enet_model <- function(object, ...) with(enet_model(object, ...), c("(Intercept)" = intercept, coefficients))

predict.enet_model <- function(object, newx = newdata, ..., newdata) {
  values <- ask("predict", list(enet_model(object, ...)), new_table(newx, state_of(object)))
  structure(values[, 1], names = row_labels(newx))
}

print.enet_model <- function(x, digits = 5, ...) {
  used <- x$coefficients[x$coefficients != 0]
  cat(length(used), " variables at s = ", format(x$fraction, digits = 3), ", lambda = ", x$lambda2, ", ", x$estimate,
      "\n", sep = "")
  print(c("(Intercept)" = x$intercept, used), digits = digits)
  invisible(x)
}

plot.enet_model <- function(x, ...) {
  used <- which(x$coefficients != 0)
  usual <- list(
    type = "h", lwd = 2, xlab = "Term", ylab = "Coefficient", xlim = c(0.5, length(x$coefficients) + 0.5),
    ylim = 1.1 * range(0, x$coefficients)
  )
  draw(graphics::plot, list(used, x$coefficients[used]), usual, list(...))
  graphics::abline(h = 0, col = "grey50")
  for (j in utils::head(used[order(-abs(x$coefficients[used]))], 12)) {
    graphics::text(j, x$coefficients[j], names(x$coefficients)[j], pos = 2 + sign(x$coefficients[j]), cex = 0.7)
  }
  invisible()
}
