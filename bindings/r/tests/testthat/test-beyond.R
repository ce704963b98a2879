test_that("a frame with factors and weights ends at lm's fit, and predicts by name", {
  cars <- transform(mtcars, cyl = factor(cyl, c(8, 4, 6, 12)), am = am == 1, gear = as.character(gear))
  weights <- seq(0.5, 2, length = 32)
  fit <- enet(cars, "mpg", weights = weights)
  least_squares <- lm(mpg ~ ., cars, weights = weights)
  expect_equal(unname(coef(fit, 1, "fraction")), unname(coef(least_squares)))
  expect_equal(fit$vn[1:2], c("cyl=4", "cyl=6"))
  expect_equal(predict(fit, rev(cars)[1:3, ], 1, mode = "fraction")$fit, fitted(least_squares)[1:3])
  small <- enet_model(fit, 1, "variables")
  expect_equal(predict(small, cars["wt"]), predict(small, cars))
  expect_error(predict(small, cars["hp"]), "no column named \"wt\"")
  expect_error(predict(fit, transform(cars, cyl = 12), 1, mode = "fraction"), "not a level")
})

test_that("gaps are imputed or dropped on request", {
  air <- airquality[!is.na(airquality$Ozone), ]
  expect_error(enet(air, "Ozone"), "\"Solar.R\" has a gap at row 5;")
  filled <- transform(air, Solar.R = ifelse(is.na(Solar.R), mean(Solar.R, na.rm = TRUE), Solar.R))
  expect_equal(predict(tune_enet(air, "Ozone", impute = TRUE), air), predict(tune_enet(filled, "Ozone"), filled))
  tuned <- tune_enet(airquality, "Ozone", drop.missing = TRUE, predictions = TRUE)
  expect_equal(!is.na(tuned$predictions), complete.cases(airquality))
  expect_equal(tuned$best, tune_enet(na.omit(airquality), "Ozone")$best)
})

test_that("sparse, integer and nested matrices give the dense result", {
  skip_if_not_installed("Matrix")
  set.seed(2)
  counts <- matrix(rpois(60 * 90, 0.1), 60)
  response <- counts[, 1] + rnorm(60)
  want <- predict(enet(counts + 0, response, 0.3), counts + 0)$fit
  sparse <- Matrix::Matrix(counts, sparse = TRUE)
  for (same in list(counts, sparse, methods::as(sparse, "TsparseMatrix"), data.frame(spectrum = I(counts)))) {
    expect_equal(predict(enet(same, response, 0.3), same)$fit, want)
  }
})

test_that("options reach the library", {
  expect_equal(enet(x, y, penalty.factors = c(age = 0, bmi = Inf), max_variables = 2)$allset, c(1, 4, 9))
  expect_true(all(coef(enet(x, y, signs = rep(-1, 10)))[, -1] <= 0))
  grouped <- enet(x, y, group_lasso = TRUE, term_groups = rep(c("a", "b"), 5), penalties = c(1200, 10))
  expect_equal(grouped$penalty, c(1200, 10))
  expect_equal(grouped$df, c(6, 11))
  chosen <- enet(x, y, glmnet = c(lambda = 20, alpha = 1))
  expect_equal(coef(chosen), coef(chosen, 2 * sqrt(442) * 20, "penalty"))
  expect_equal(enet_model(enet(x, y), "cp", "criterion")$step, which.min(enet_knots(enet(x, y))$cp))
})

test_that("tuning gives its choice, path and honest error", {
  tuned <- tune_enet(x, y, c(0, 1), folds = rep(1:4, length = 442), nested = TRUE, one_se = TRUE)
  expect_equal(tuned$folds, 4)
  expect_lt(tuned$choice$s, tuned$best$s)
  expect_equal(coef(tuned), coef(tuned$path, tuned$one_se$s, "fraction"))
  expect_equal(mean(tapply((y - tuned$predictions)^2, rep(1:4, length = 442), mean)), tuned$nested$error)
  by_step <- tune_enet(x, y, 1, by = "step", grid.values = 1:8, categorical = "sex")
  expect_equal(by_step$curves[[1]]$s, 1:8)
  expect_equal(predict(by_step, x, s = by_step$best$s), predict(by_step, x))
  expect_output(print(tuned), "nested error")
  expect_equal(stability_selection(x, y)$selected, c(bmi = 3L, ltg = 9L))
})

test_that("every kind of result saves, and draws as SVG", {
  wide <- noise(20, 40)
  tuned <- tune_enet(wide$x, wide$y, predictions = TRUE)
  file <- tempfile()
  for (object in list(tuned, tuned$path, tuned$model)) {
    expect_equal(predict(enet_model(load_enet(save_enet(object, file))), wide$x), predict(tuned, wide$x))
    expect_match(enet_svg(object, title = "A & B"), "A &amp; B")
  }
  expect_error(load_enet(save_enet(tuned, file))$path, "keep_path")
  expect_equal(load_enet(save_enet(tuned, file, keep_path = TRUE))$path$L1norm, tuned$path$L1norm)
  expect_match(enet_svg(tuned, predictions = TRUE), "Out-of-fold")
  enet_svg(list(enet(x, y), enet(x, y, 1)), file, s = 0.5, mode = "fraction")
  expect_match(paste(readLines(file), collapse = ""), "Lasso.*Elastic net")
})

test_that("named columns in another order are found, in any kind of table", {
  skip_if_not_installed("Matrix")
  data <- noise(40, 30)
  colnames(data$x) <- c(".", ".", paste0("1:", 3:30, "_A"))
  sparse <- Matrix::Matrix(data$x, sparse = TRUE)
  tuned <- tune_enet(data$x, data$y)
  want <- predict(tuned, unname(data$x))
  order <- c(1, 2, 30:3)
  for (newx in list(data$x[, order], sparse[, order], as.data.frame(data$x[, order]))) {
    expect_equal(predict(tuned, newx), want)
  }
  file <- save_enet(tuned$model, tempfile())
  expect_equal(predict(load_enet(file), sparse[, order]), want)
  colnames(data$x)[1:2] <- c("2:1", "2:2")
  expect_equal(predict(tune_enet(data$x, data$y), data.frame(data$x[, 30:1])), want)
})

test_that("another package's words get a pointer to ours", {
  expect_error(coef(enet(x, y), fraction = 0.5), 'mode = "fraction"')
  expect_error(tune_enet(x, y, nfolds = 5), "see `folds`")
  expect_error(coef(tune_enet(x, y), s = "lambda.min"), "one_se_model")
  expect_error(enet_svg(enet(x, y), tempfile(fileext = ".png")), "figures are SVG")
  expect_error(enet(airquality, "Ozone", impute = TRUE), "response \"Ozone\" has a gap at row 5;")
})
