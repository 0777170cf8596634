# Times one peer on one file. Arguments: peer, CSV (outcome y), criterion.
# After each run it prints the fewest seconds so far, then the best ten criteria. Without the peer it prints nothing.
arguments <- commandArgs(TRUE)
peer <- arguments[1]
if (!requireNamespace(peer, quietly = TRUE)) quit()
suppressPackageStartupMessages(library(peer, character.only = TRUE))
data <- read.csv(arguments[2], stringsAsFactors = TRUE)
criterion <- toupper(arguments[3])

accuracy <- function(model) mean((fitted(model) >= 0.5) == model$y)
search <- switch(peer,
  MuMIn = function() {
    full <- glm(y ~ ., binomial, data, na.action = na.fail)
    suppressMessages(dredge(full, rank = "AIC", extra = "accuracy"))$AIC
  },
  BranchGLM = function() {
    VariableSelection(y ~ ., data = data, family = "binomial", link = "logit", metric = criterion,
                      bestmodels = 10, showprogress = FALSE)$bestmetrics
  },
  lmSubsets = function() {
    # Its criteria count the residual variance as a parameter.
    found <- lmSelect(y ~ ., data = data, penalty = criterion, nbest = 10)
    found$submodel$IC - if (criterion == "AIC") 2 else log(nrow(data))
  }
)

times <- c()
while (length(times) < 3 && sum(times) < 2) {
  times <- c(times, system.time(best <- search())[["elapsed"]])
  cat(min(times), sprintf("%.6f", head(sort(best), 10)), "\n")
  flush(stdout())
}
