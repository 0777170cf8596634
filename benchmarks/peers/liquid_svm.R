# An SVM's grid search by liquidSVM, as timing.run_peer describes. The answer is the best cross-validated accuracy.
#
# liquidSVM has no offset term, and no epsilon tube, so only its classifier is comparable. Only its
# cross-validation is timed, with no refit.
if (!all(c("liquidSVM", "jsonlite") %in% .packages(TRUE))) {
  cat("null\n")
  quit()
}
suppressMessages(library(liquidSVM))
job <- jsonlite::fromJSON(file.path(commandArgs(TRUE), "job.json"))
table <- as.matrix(read.csv(file.path(commandArgs(TRUE), "data.csv")))

search <- function(rows) {
  trained <- rows * (job$folds - 1) / job$folds
  svm(table[1:rows, -1], factor(table[1:rows, 1]), scale = FALSE, do.select = FALSE, threads = job$threads,
      gammas = 1 / sqrt(job$gammas), lambdas = 1 / (2 * job$Cs * trained),
      folds = job$folds, folds_kind = "ALTERNATING")
}

invisible(search(100))
seconds <- system.time(model <- search(nrow(table)))[["elapsed"]]
errors <- model$train_errors
stopifnot(nrow(errors) == length(job$Cs) * length(job$gammas) * job$folds)
best <- 1 - min(tapply(errors$val_error, list(errors$gamma, errors$lambda), mean))
cat(jsonlite::toJSON(c(seconds, best), digits = NA), "\n")
