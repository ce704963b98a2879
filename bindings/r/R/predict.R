# Positions on a path, and what is there.

predict.enet <- function(object, newx, s, type = c("fit", "coefficients"),
                         mode = c("step", "fraction", "norm", "penalty", "variables", "criterion"),
                         naive = FALSE, ...) {
  refuse_positions(...)
  state <- state_of(object)
  type <- match.arg(type)
  mode <- position_mode(mode)
  if (missing(newx) && type == "fit") {
    warning("there is no newx to fit, so these are the coefficients", call. = FALSE)
    type <- "coefficients"
  }
  if (missing(s)) {
    s <- seq_along(object$L1norm)
    mode <- "step"
  }
  at <- position(object, s, mode, naive)
  steps <- ask("steps", list(object), keywords = at)
  if (type == "coefficients") {
    values <- path_coefficients(object, at)
  } else {
    values <- ask("predict", list(object), new_table(newx, state), at)
    dimnames(values) <- list(row_labels(newx), if (length(steps) > 1) as.integer(steps))
  }
  found <- list(s = s, fraction = way_along(object, s, mode, naive, steps), mode = mode)
  found[[type]] <- drop(values)
  found
}

# "variables" and "criterion" come after elasticnet's modes, so its abbreviations still hold.
modes <- c("step", "fraction", "norm", "penalty", "variables", "criterion")

position_mode <- function(mode) match.arg(mode[1], modes)

# Other arguments are ignored, as in elasticnet.
refuse_positions <- function(...) {
  named <- intersect(...names(), modes)
  if (length(named)) refuse("give the position as `s`, with mode = \"", named[1], "\"")
}

position <- function(object, s, mode, naive = FALSE) {
  if (length(s) == 0) refuse("`s` is empty")
  if (is.character(s) && mode != "criterion") {
    refuse("`s` must be numbers; the choices of a tuning are its $model and $one_se_model")
  }
  if (mode == "step") s <- from_zero(s, state_of(object)$about$steps + 1)
  structure(list(s, if (is.numeric(naive)) naive != 0 else naive), names = c(mode, "naive"))
}

# elasticnet's empty model is step 1.
from_zero <- function(s, last = Inf) {
  if (!is.numeric(s) || anyNA(s) || any(s < 1 | s > last)) {
    refuse("as a step, `s` must be ", if (is.finite(last)) paste("from 1 to", last) else "at least 1")
  }
  s - 1
}

# elasticnet's `fraction` is the share of the way along the mode's own axis.
way_along <- function(object, s, mode, naive, steps) {
  last <- length(object$L1norm)
  is_undone <- naive && state_of(object)$about$estimate == "corrected"
  share <- switch(mode,
    fraction = s,
    step = (s - 1) / (last - 1),
    norm = s / object$L1norm[last] * if (is_undone) 1 + object$lambda else 1,
    penalty = (object$penalty[1] - s) / (object$penalty[1] - object$penalty[last]),
    object$L1norm[steps + 1] / object$L1norm[last]
  )
  pmin(pmax(share, 0, na.rm = TRUE), 1)
}

coef.enet <- function(object, s, mode = "step", naive = FALSE, ...) {
  refuse_positions(...)
  if (missing(s) && state_of(object)$about$has_choice) return(coef(enet_model(object, naive = naive)))
  at <- if (missing(s)) list(naive = naive) else position(object, s, position_mode(mode), naive)
  found <- ask("coefficients", list(object), keywords = at)
  values <- cbind(found$intercepts, t(found$values))
  dimnames(values) <- list(if (missing(s)) found$steps + 1 else s, c("(Intercept)", term_names(object)))
  drop(values)
}

term_names <- function(fit) if (is.null(fit$vn)) ask("terms", list(fit)) else fit$vn
