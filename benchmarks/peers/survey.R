# The jobs of speed/designs.py in R's survey, as timing.run_peer describes. Needs survey, mitools and jsonlite.
if (!all(c("survey", "mitools", "jsonlite") %in% .packages(TRUE))) {
  cat("null\n")
  quit()
}
suppressMessages({library(survey); library(mitools)})
job <- jsonlite::fromJSON(file.path(commandArgs(TRUE), "job.json"))
data <- read.csv(file.path(commandArgs(TRUE), "data.csv"), stringsAsFactors = TRUE)

jobs <- list(
  replicates = function() {
    design <- svrepdesign(data = data, weights = ~w, repweights = "rep[0-9]+", type = "Fay", rho = 0.5, mse = TRUE)
    fits <- lapply(job$outcomes, function(y) svyglm(reformulate(job$predictors, y), design, family = quasibinomial()))
    sqrt(diag(vcov(MIcombine(fits))))
  },
  rake = function() {
    targets <- lapply(names(job$sizes), function(name) {
      setNames(data.frame(seq_along(job$sizes[[name]]), job$sizes[[name]]), c(name, "Freq"))
    })
    design <- svydesign(~1, weights = ~base, data = data)
    margins <- lapply(names(job$sizes), reformulate)
    head(weights(rake(design, margins, targets, control = list(maxit = 1000, epsilon = 1e-10))), job$compared)
  },
  describe = function() {
    design <- svydesign(~psu, strata = ~stratum, weights = ~weight, data = data)
    # One call for all the variables is the faster way where nothing is missing.
    every <- reformulate(c(job$numbers, job$factors))
    means <- list(svymean(every, design), svyby(every, ~group, design, svymean))
    parts <- c(list(design), lapply(levels(data$group), function(g) design[data$group == g, ]))
    variances <- lapply(parts, function(part) sapply(job$numbers, function(name) svyvar(reformulate(name), part)))
    c(
      sapply(job$numbers, function(name) regTermTest(svyglm(reformulate("group", name), design), ~group)$Ftest),
      sapply(job$factors, function(name) svychisq(reformulate(c(name, "group")), design)$statistic)
    )
  }
)

seconds <- system.time(answer <- jobs[[job$name]]())[["elapsed"]]
cat(jsonlite::toJSON(list(seconds, unname(answer)), auto_unbox = TRUE, digits = NA), "\n")
