test_that("a script for elasticnet gives its recorded answers", {
  expect_equal(old_script(), readRDS("recorded.rds"), tolerance = 1e-8)
})

test_that("lazy fields come by every way of asking", {
  expect_equal(dim(unclass(enet(x, y, 1))$beta.pure), c(11, 10))
  wide <- noise(30, 100)
  fit <- enet(wide$x, wide$y, 1)
  expect_identical(class(fit), "enet")
  expect_null(unclass(fit)$beta.pure)
  expect_output(str(fit), "beta.pure: NULL")
  beta <- fit$beta.pure
  expect_equal(dim(beta), c(length(fit$actions), 100))
  ways <- list(fit$beta, fit[["beta.pure"]], fit[[4]], fit[3:4][[2]], as.list(fit)$beta.pure, with(fit, beta.pure))
  for (same in ways) expect_identical(same, beta)
  expect_null(fit$absent)
})

test_that("it goes on where elasticnet fails", {
  flawed <- enet(cbind(x, one = 1, bmi = x[, "bmi"]), y, 0.5)
  expect_equal(flawed$actions[[1]], c(bmi = 3L, bmi = 12L))
  expect_false(11 %in% flawed$allset)
  flat <- enet(x, rep(2, 442))
  expect_equal(predict(flat, x[1:2, ], s = 0.5, mode = "fraction")$fit, c(2, 2))
  expect_output(print(flat), "0 steps")
  wide <- noise(5, 30)
  expect_true(is.na(enet(wide$x, wide$y, 1)$sigma2))
  expect_equal(unname(coef(enet(x[, 3], y), 1, "fraction")), unname(coef(lm(y ~ x[, 3]))))
})

test_that("figures use the data's coordinates, and the user's parameters", {
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  wide <- noise(20, 1500)
  plot(enet(wide$x, wide$y, 1), use.color = TRUE, main = expression(lambda[2] == 1), xlab = "s")
  expect_equal(par("usr")[1:2], c(-0.04, 1.04))
  plot(enet(x, y, mcp = 1.5), "step", xlim = c(0, 50), xaxs = "i")
  expect_equal(par("usr")[1:2], c(0, 50))
  plot(enet(x, y), "penalty")
  plot(enet(x, rep(2, 442)))
  plot(tune_enet(x, y))
  expect_equal(par("usr")[1:2], c(-0.04, 1.04))
  plot(stability_selection(x, y))
  expect_equal(par("usr")[1:2], c(-0.04, 1.04))
})

test_that("arguments are as loose as elasticnet's, and new columns are never taken for others", {
  expect_equal(enet(x, y, 1, 2.5, 0, 1, scad = NULL, sup_norm = FALSE)$L1norm, enet(x, y, 1, 3, FALSE, TRUE)$L1norm)
  model <- enet_model(enet(x, y), 2, "variables")
  want <- predict(model, x)
  expect_error(predict(model, x[, 1:2]), "expected 10 columns")
  frame <- as.data.frame(x)
  for (same in list(rev(frame), frame[c("ltg", "bmi")], cbind(Sys.Date(), frame), setNames(frame, c("bmi2", 2:10)))) {
    expect_equal(predict(model, newdata = same), want)
  }
})
