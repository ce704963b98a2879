# The files that the command and Python also read, and the library's own figures.

save_enet <- function(object, file, ...) {
  ask("save", list(object), keywords = list(file = path.expand(file), ...))
  invisible(file)
}

load_enet <- function(file) {
  result <- ask("load", keywords = list(file = path.expand(file)))
  if (result$kind == "model") return(new_model(result, by_name = TRUE))
  if (result$kind == "tuned") return(new_tuning(result, by_name = TRUE))
  state <- new_state(result, by_name = TRUE)
  new_enet(state, ask("terms", list(state)))
}

enet_svg <- function(object, file = NULL, ..., s, mode = "step") {
  objects <- if (is.object(object)) list(object) else object
  at <- if (!missing(s)) position(objects[[1]], s, position_mode(mode))[1]
  svg <- ask("draw", objects, keywords = c(list(...), at))
  if (is.null(file)) return(svg)
  ask("save", keywords = list(file = path.expand(file), text = svg))
  invisible(svg)
}
