# The form that scripts for elasticnet expect, from the measurements in diabetes_raw.tab.
diabetes <- local({
  raw <- utils::read.table("diabetes_raw.tab", header = TRUE)
  unit <- function(x) apply(x, 2, function(column) (column - mean(column)) / sqrt(sum((column - mean(column))^2)))
  x <- unit(as.matrix(raw[1:10]))
  squares <- x[, -2]^2
  colnames(squares) <- paste0(colnames(squares), "^2")
  pairs <- utils::combn(colnames(x), 2)
  products <- x[, pairs[1, ]] * x[, pairs[2, ]]
  colnames(products) <- paste0(pairs[1, ], ":", pairs[2, ])
  data.frame(x = I(x), y = as.double(raw$y), x2 = I(unit(cbind(x, squares, products))))
})
