# Matrices and data frames, in the form that rust/src/from_r.rs borrows.

as_table <- function(x, what = "x") {
  if (is.data.frame(x)) return(frame_table(x))
  if (!isS4(x)) return(dense_table(x, what))
  if (methods::is(x, "sparseMatrix")) return(sparse_table(x))
  dense_table(if (methods::is(x, "Matrix")) methods::as(x, "matrix") else x, what)
}

dense_table <- function(x, what) {
  if (!(is.numeric(x) || is.logical(x)) || length(dim(x)) > 2) {
    refuse("`", what, "` must be a numeric matrix, a data frame or a sparse Matrix")
  }
  values <- if (is.double(x) && !inherits(x, "integer64")) x else as.double(x)
  list(rows = NROW(x), width = NCOL(x), values = values, names = if (is.matrix(x)) distinct_names(colnames(x)))
}

# elasticnet takes any names, as repeated gene symbols need.
distinct_names <- function(names) {
  if (is.null(names)) return(NULL)
  names <- as_text(names)
  absent <- is.na(names) | !nzchar(names)
  if (any(absent)) names[absent] <- paste0("x", which(absent))
  if (anyDuplicated(names)) make.unique(names) else names
}

sparse_table <- function(x) {
  if (!inherits(x, "dgCMatrix")) x <- Reduce(methods::as, c("dMatrix", "generalMatrix", "CsparseMatrix"), x)
  list(rows = x@Dim[1], offsets = x@p, indices = x@i, values = x@x, names = distinct_names(x@Dimnames[[2]]))
}

frame_table <- function(x) {
  columns <- unclass(x)
  # A column may itself be a matrix, as spectra often are.
  if (any(vapply(columns, is.matrix, NA))) columns <- do.call(c, unname(Map(spread_column, columns, names(x))))
  list(rows = nrow(x), columns = lapply(columns, as_cells), names = as_text(names(columns)))
}

spread_column <- function(column, name) {
  if (!is.matrix(column)) return(structure(list(column), names = name))
  parts <- seq_len(ncol(column))
  if (length(parts) > 1) name <- paste0(name, ".", if (is.null(colnames(column))) parts else colnames(column))
  structure(lapply(parts, function(j) column[, j]), names = name)
}

as_cells <- function(column) {
  if (is.numeric(column)) return(as.double(column))
  if (is.logical(column)) return(list(flags = as.double(column)))
  if (!is.factor(column) && !is.character(column)) return(list(unusable = class(column)[1]))
  levels <- if (is.factor(column)) levels(column) else unique(column)
  levels <- levels[!is.na(levels)]
  list(levels = as_text(levels), codes = match(column, levels) - 1L, declared = is.factor(column))
}

# Whether the terms are other than a matrix's own columns, so that new data must be read by name.
reads_by_name <- function(x, options) {
  names_column <- function(name) is.character(options[[name]]) && length(options[[name]]) == 1
  names(options) <- chartr(".", "_", names(options))
  is.data.frame(x) || any(lengths(options[c("ignore", "label", "categorical", "reference")]) > 0) ||
    any(vapply(c("y", "weights", "counts", "fold_column", "group_column"), names_column, NA))
}

# As in elasticnet, a vector is one row, and a fit on a matrix takes its columns by place. But they are read by name if
# they have the fit's names in other places: all of them, or in a data frame some.
new_table <- function(newx, state) {
  if (is.null(dim(newx)) && is.numeric(newx) && state$terms > 1) newx <- t(newx)
  table <- as_table(newx, "newx")
  if (state$by_name || is.null(table$names)) return(table)
  if (is.null(state$names)) state$names <- ask("terms", list(state))
  table$names <- names_to_go_by(table$names, state$names, is.data.frame(newx))
  table
}

names_to_go_by <- function(names, terms, is_frame) {
  if (identical(names, terms)) return(NULL)
  names <- as_in_fit(distinct_names(names), terms)
  places <- match(names, terms)
  is_in_place <- length(places) == length(terms) && all(places == seq_along(places), na.rm = TRUE)
  has_enough <- if (is_frame) any(terms %in% names) else all(terms %in% names)
  if (has_enough && !is_in_place) names
}

# `data.frame` and `read.csv` rewrite names such as 1:1500_A.
as_in_fit <- function(names, terms) {
  if (all(terms %in% names)) return(names)
  rewritten <- match(names, make.names(terms, unique = TRUE))
  ifelse(names %in% terms | is.na(rewritten), names, terms[rewritten])
}

row_labels <- function(newx) {
  if (is.data.frame(newx) && .row_names_info(newx) < 0) NULL else rownames(newx)
}
