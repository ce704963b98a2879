# The path, with elasticnet's arguments and fields.

enet <- function(x, y, lambda = 0, max.steps, normalize = TRUE, intercept = TRUE, trace = FALSE,
                 eps = .Machine$double.eps, ..., progress = FALSE) {
  options <- list(y = y, lambda2 = lambda, intercept = intercept, ...)
  if (!missing(normalize)) options$normalize <- normalize
  if (!missing(max.steps)) options$max.steps <- max.steps
  table <- as_table(x)
  path <- ask("fit", table = table, keywords = as_in_elasticnet(options), progress = progress)
  state <- new_state(path, by_name = reads_by_name(x, options))
  fit <- new_enet(state, if (state$by_name) ask("terms", list(state)) else colnames(x), match.call(), options)
  note_memory(min(table$rows, length(fit$L1norm)), state$terms)
  if (isTRUE(trace)) trace_moves(fit)
  fit
}

# elasticnet takes numbers for its flags and a fraction of a step, and corrects the estimate even without normalising.
as_in_elasticnet <- function(options) {
  for (name in c("normalize", "intercept")) if (is.numeric(options[[name]])) options[[name]] <- options[[name]] != 0
  if (is.numeric(options[["max.steps"]])) options$max.steps <- pmin(ceiling(options$max.steps), .Machine$integer.max)
  own_estimate <- c("naive", "corrected", "estimate", "sklearn", "scad", "mcp", "lq", "group_lasso", "sup_norm")
  is_on <- vapply(options, function(value) !is.null(value) && !isFALSE(value), NA)
  if (isFALSE(options[["normalize"]]) && !any(chartr(".", "_", names(options))[is_on] %in% own_estimate)) {
    options$corrected <- TRUE
  }
  options
}

new_enet <- function(state, names, call = NULL, options = list()) {
  about <- ask("describe", list(state))
  knots <- ask("knots", list(state), keywords = list(criteria = FALSE))
  scaling <- ask("scaling", list(state))
  # A point of a grid already holds the variables that enter there.
  state$moves <- list(
    step = if (about$on_grid) pmax(knots$events$knot - 1L, 1L) else knots$events$knot,
    variable = knots$events$column * knots$events$sign
  )
  if (!about$on_grid) state$moves <- lapply(state$moves, `[`, state$moves$step <= about$steps)
  state$about <- about
  state$terms <- length(scaling$means)
  state$is_whole <- about$stop == "complete" && !isTRUE(options[["max.steps"]] <= about$steps)

  unpenalised <- scaling$penalty_factors == 0
  allset <- which(unpenalised | tabulate(abs(state$moves$variable), state$terms) > 0)
  rss <- knots$columns$rss
  df <- 1 + sum(unpenalised) + knots$columns$variables
  sigma2 <- last_variance(rss, about$count - state$terms - 1, options)
  fields <- list(
    call = call, actions = NULL, allset = allset, beta.pure = NULL, vn = names, mu = scaling$response_mean,
    normx = scaling$scales[allset], meanx = structure(scaling$means[allset], names = names[allset]),
    lambda = about$lambda2, L1norm = knots$columns$l1_norm, penalty = knots$columns$penalty, df = df,
    Cp = structure(rss / sigma2 - about$count + 2 * df, names = as.character(knots$columns$step)),
    sigma2 = structure(sigma2, names = about$steps)
  )
  fit <- structure(fields, class = "enet", lazy = c("actions", "beta.pure"), larsen = state)
  # A small path has them at once, for what looks past the methods, as `attach` does.
  if (length(rss) * as.double(state$terms) > 5000) return(fit)
  fit <- structure(with_fields(fit, attr(fit, "lazy")), class = "enet")
  state$actions <- state$beta <- NULL
  fit
}

# elasticnet takes the variance from the end of the path. Where that would be negative, there is none.
last_variance <- function(rss, freedom, options) {
  given <- c(options[["noise_variance"]], options[["noise.variance"]])
  if (length(given)) return(given)
  if (freedom > 0 && rss[length(rss)] > 0) rss[length(rss)] / freedom else NA_real_
}

named_moves <- function(fit) {
  variable <- state_of(fit)$moves$variable
  structure(variable, names = fit$vn[abs(variable)])
}

# As in elasticnet, the last of a whole path is the number of knots.
actions <- function(fit) {
  state <- state_of(fit)
  if (is.null(state$actions)) {
    steps <- seq_len(state$about$steps)
    by_step <- structure(state$moves$step, levels = as.character(steps), class = "factor")
    state$actions <- c(unname(split(named_moves(fit), by_step)), list(if (state$is_whole) length(steps) + 1L))
  }
  state$actions
}

beta_pure <- function(fit) {
  state <- state_of(fit)
  if (is.null(state$beta)) state$beta <- structure(path_coefficients(fit, list()), "scaled:scale" = fit$normx)
  state$beta
}

# A row for each position, named by the knot at or before it, and a column for each variable of `allset`.
path_coefficients <- function(fit, position) {
  found <- ask("coefficients", list(fit), keywords = c(position, list(columns = fit$allset - 1)))
  values <- t(found$values)
  dimnames(values) <- list(as.integer(found$steps), fit$vn[fit$allset])
  values
}

trace_moves <- function(fit) {
  moves <- state_of(fit)$moves
  verbs <- ifelse(moves$variable > 0, "enters", "leaves")
  cat(sprintf("Step %d: variable %d %s\n", moves$step, abs(moves$variable), verbs), sep = "")
}

print.enet <- function(x, ...) {
  about <- state_of(x)$about
  if (!is.null(x$call)) cat("Call:", deparse(x$call), sep = "\n")
  cat(about$title, ": ", about$steps, " steps, ending with ", x$df[about$steps + 1] - 1, " variables\n", sep = "")
  shown <- seq_len(min(about$steps + 1, 100))
  if (x$lambda == 0 && !is.na(x$sigma2)) {
    print(rbind(Cp = format(round(x$Cp[shown], 3)), DF = x$df[shown]), quote = FALSE, right = TRUE)
  }
  moves <- rbind(Var = named_moves(x), Step = state_of(x)$moves$step)
  if (ncol(moves) > 0) {
    cat("Moves, with a minus for a variable that leaves:\n")
    print(moves[, seq_len(min(ncol(moves), 100)), drop = FALSE])
  }
  if (ncol(moves) > 100) cat("and", ncol(moves) - 100, "more, in $actions\n")
  invisible(x)
}

enet_knots <- function(object) {
  knots <- as.data.frame(ask("knots", list(object))$columns)
  knots$step <- knots$step + 1L
  knots
}
