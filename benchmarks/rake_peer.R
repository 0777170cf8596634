# Raking in R's survey, for rake_speed.py. Prints its seconds, without the reading, and the first weights.
suppressPackageStartupMessages({library(survey); library(jsonlite)})
data <- read.csv(commandArgs(TRUE)[1])
sizes <- fromJSON(commandArgs(TRUE)[2])
targets <- lapply(names(sizes), function(name) {
  setNames(data.frame(seq_along(sizes[[name]]), sizes[[name]]), c(name, "Freq"))
})
start <- proc.time()[["elapsed"]]
design <- svydesign(~1, weights = ~base, data = data)
raked <- rake(design, lapply(names(sizes), reformulate), targets, control = list(maxit = 1000, epsilon = 1e-10))
seconds <- proc.time()[["elapsed"]] - start
cat(toJSON(list(seconds = seconds, weights = unname(head(weights(raked), 1000))), auto_unbox = TRUE, digits = NA))
