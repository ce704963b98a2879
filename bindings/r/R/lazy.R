# Lists with fields that are built only when they are asked for. The attribute "lazy" names those, and
# they stand as NULL meanwhile. They have no class in common, since scripts test `class(fit) == "enet"`.

build_field <- function(x, name) {
  switch(name, beta.pure = beta_pure(x), actions = actions(x), path = tuned_path(x))
}

with_fields <- function(x, wanted) {
  fields <- unclass(x)
  for (name in intersect(wanted, attr(x, "lazy"))) {
    if (is.null(fields[[name]])) fields[name] <- list(build_field(x, name))
  }
  fields
}

lazy_dollar <- function(x, name) x[[name, exact = FALSE]]

lazy_element <- function(x, i, exact = TRUE, ...) {
  found <- if (is.character(i)) (if (isTRUE(exact)) match else pmatch)(i[1], names(x)) else i[1]
  with_fields(x, names(x)[found])[[i, exact = exact]]
}

lazy_subset <- function(x, i, ...) with_fields(x, names(unclass(x)[i]))[i]

lazy_list <- function(x, ...) x[seq_along(x)]

lazy_with <- function(data, expr, ...) {
  expr <- substitute(expr)
  eval(expr, with_fields(data, all.vars(expr)), parent.frame())
}

# Editors call this on every variable.
lazy_str <- function(object, ...) utils::str(unclass(object)[seq_along(object)], ...)
