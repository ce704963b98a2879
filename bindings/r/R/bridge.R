# Calling the library, and holding its results.

ask <- function(verb, objects = list(), table = NULL, keywords = list(), progress = FALSE) {
  if (!is.null(table)) collect_if_due()
  shown <- FALSE
  on.exit(if (shown) message())
  attendant <- function(line = NULL) {
    if (isTRUE(progress) && !is.null(line)) {
      shown <<- TRUE
      message("\r", format(line, width = 40), appendLF = FALSE)
    }
    # This is where R looks for an interrupt.
    Sys.sleep(0)
  }
  .Call(rust_answer, verb, lapply(objects, handle_of), table, as_keywords(keywords), attendant)
}

refuse <- function(...) stop(..., call. = FALSE)

# An environment, so that a handle that was read from a file is revived once. Its parent makes `readRDS` load the
# package, and with it the methods.
new_state <- function(result, ...) list2env(list(handle = result$handle, ...), parent = topenv())

state_of <- function(object) {
  state <- if (is.environment(object)) object else attr(object, "larsen")
  if (!is.environment(state)) {
    refuse("this is not a result of larsen; one from the elasticnet package must be fitted again")
  }
  state
}

handle_of <- function(object) {
  state <- state_of(object)
  state$handle <- .Call(rust_revive, state$handle)
}

# Options are the command's, with dots or underscores.
as_keywords <- function(options) {
  if (length(options) == 0) return(list())
  if (is.null(names(options)) || !all(nzchar(names(options)))) refuse("every option must be named")
  names(options) <- chartr(".", "_", names(options))
  by_name <- names(options) %in% c("penalty_factors", "term_groups", "reference", "signs", "glmnet", "sklearn",
                                   "sklearn_scaled")
  options[] <- Map(as_keyword, options, by_name, names(options) %in% c("fold_column", "group_column", "folds"))
  options
}

as_keyword <- function(value, by_name = FALSE, is_ids = FALSE) {
  if (by_name && !is.null(names(value))) return(structure(lapply(value, as_keyword), names = as_text(names(value))))
  if (is.factor(value)) value <- if (is_ids) as.integer(value) else as.character(value)
  switch(mode(value),
    character = as_text(value),
    numeric = as.double(value),
    logical = if (length(value) > 1) as.double(value) else value,
    list = NA,
    value
  )
}

as_text <- function(text) {
  text <- enc2utf8(as.character(text))
  bad <- which(!validUTF8(text))
  if (length(bad)) refuse(encodeString(text[bad[1]], quote = '"'), " is not valid text; declare its Encoding")
  text
}

# R's collector cannot see what a path holds in Rust, so a loop over wide fits has to prompt it: often for
# the young objects, which is quick, and now and then for all.
uncollected <- new.env()
uncollected$bytes <- c(young = 0, all = 0)
uncollected$allowed <- c(young = 2^21, all = 2^30)

note_memory <- function(rows, terms) uncollected$bytes <- uncollected$bytes + 8 * min(rows, terms) * terms

collect_if_due <- function() {
  is_due <- uncollected$bytes > uncollected$allowed
  if (!any(is_due)) return()
  start <- unclass(Sys.time())
  gc(full = is_due[["all"]])
  uncollected$bytes[is_due] <- 0
  # It is slower in a crowded session, and then waits for about twenty times as much fitting as it took.
  if (!is_due[["all"]]) uncollected$allowed[["young"]] <- max(2^21, 4e9 * (unclass(Sys.time()) - start - 1e-3))
}
