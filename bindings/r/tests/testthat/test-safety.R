test_that("results survive saveRDS, twice", {
  wide <- noise(70, 300)
  again <- function(object) unserialize(serialize(object, NULL))
  fit <- enet(wide$x, wide$y, 0.1)
  want <- predict(fit, wide$x, 0.4, mode = "fraction")
  revived <- again(fit)
  expect_equal(predict(revived, wide$x, 0.4, mode = "fraction"), want)
  expect_equal(again(revived)$beta.pure, fit$beta.pure)
  tuned <- tune_enet(wide$x, wide$y, 0.1, predictions = TRUE)
  expect_equal(again(tuned)$path$L1norm, tuned$path$L1norm)
  expect_identical(enet_svg(again(tuned), predictions = TRUE), enet_svg(tuned, predictions = TRUE))
  assign("handle", as.raw(1:9), attr(revived, "larsen"))
  expect_error(coef(revived), "damaged")
})

test_that("children of a process that has used its threads can fit and read", {
  big <- noise(3000, 150)
  fit <- enet(big$x, big$y)
  jobs <- lapply(1:2, function(i) parallel::mcparallel(list(enet(big$x, big$y), predict(fit, big$x)$fit)))
  on.exit(tools::pskill(vapply(jobs, `[[`, 0L, "pid")))
  for (job in jobs) {
    child <- parallel::mccollect(job, wait = FALSE, timeout = 120)[[1]]
    expect_equal(coef(child[[1]]), coef(fit))
    expect_equal(child[[2]], predict(fit, big$x)$fit)
  }
  on.exit()
})

test_that("an interrupt ends a job that would take hours", {
  wide <- noise(200, 3000)
  deadline <- Sys.time() + 120
  interrupt <- function(condition) {
    stopifnot(Sys.time() < deadline)
    if (grepl("fits", conditionMessage(condition))) tools::pskill(Sys.getpid(), tools::SIGINT)
    invokeRestart("muffleMessage")
  }
  ended <- tryCatch(
    withCallingHandlers(stability_selection(wide$x, wide$y, subsamples = 1e6, progress = TRUE), message = interrupt),
    interrupt = function(condition) "interrupted"
  )
  expect_equal(ended, "interrupted")
})

test_that("a matrix is not copied, even one that shares its values", {
  plain <- matrix(runif(2e6), 1e5)
  named <- plain
  colnames(named) <- paste0("v", 1:20)
  response <- plain[, 1]
  before <- gc(reset = TRUE)["Vcells", "max used"]
  predict(enet(named, response), named, 2)
  expect_lt(gc()["Vcells", "max used"] - before, 1e6)
})

test_that("bad input is an error that counts from 1", {
  fit <- enet(x, y)
  expect_error(enet(replace(x, 442 + 5, NA), y), "row 5, column 2;")
  expect_error(enet(x, replace(y, 7, NA)), "y holds NaN at row 7,")
  expect_error(enet(x, y, weights = replace(y, 3, -1)), "weight of row 3 is -1")
  expect_error(enet(x, y[-1]), "expected 442 values in y")
  expect_error(enet(x, factor(y)), "`y` must be numbers")
  expect_error(enet(x > 0 & NA, y), "row 1, column 1;")
  expect_error(enet(format(x), y), "numeric matrix")
  expect_error(enet(data.frame(day = Sys.Date() + 1:442), y), "\"day\" holds Date values")
  expect_error(enet(data.frame(x, id = paste0("p", 1:442)), y), "differs in most rows")
  expect_error(enet(x[0, ], numeric()), "at least 1 row")
  expect_error(enet(x, y, -1), "lambda is -1")
  expect_error(enet(x, y, max_variables = 2.5), "whole number")
  expect_error(enet(x, y, intercept = NA), "true or false")
  expect_error(enet(x, y, wieghts = y), "did you mean `weights`")
  expect_error(enet(x, y, scad = 3, mcp = 3), "not both")
  expect_error(enet(x, y, memory_limit = "1K"), "limit is 1024 bytes")
  expect_error(enet(x, y, signs = c(bmi = 1)), "without names")
  expect_error(coef(enet_model(fit, 2), 3), "its own position")
  expect_error(predict(fit, x[, -1]), "expected 10 columns")
  expect_error(predict(fit, x, 0), "from 1 to 13")
  expect_error(predict(fit, x, NA_real_, mode = "fraction"), "between 0 and 1")
  expect_error(predict.enet(list(), x), "not a result of larsen")
  expect_error(cv.enet(x, y, K = 1, lambda = 0, s = 0.5, mode = "fraction"), "`K`")
  expect_error(load_enet(tempfile()), "No such file")
})

test_that("a sparse matrix with broken slots is refused", {
  skip_if_not_installed("Matrix")
  sparse <- Matrix::sparseMatrix(1:3, 1:3, x = 1)
  sparse@i[2] <- -1L
  expect_error(enet(sparse, 1:3), "not valid at column 2:")
})

test_that("results stay whole when R collects at every allocation", {
  want <- enet(x[1:20, 1:2], y[1:20])
  gctorture(TRUE)
  on.exit(gctorture(FALSE))
  got <- larsen:::ask("knots", list(want))
  gctorture(FALSE)
  expect_equal(got$columns$l1_norm, want$L1norm)
  expect_equal(got$events$column, unname(unlist(want$actions[1:2])))
})
