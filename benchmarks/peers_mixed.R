# Run NIMBLE's dCRP on a mixed model whose groups have equal numbers of rows.
# Arguments: likelihood, rows per group, prior, data file, iterations, warm-up, output file.
# The data's columns are y, trials or exposure, and the centred covariates, with the rows of a group together.
# The prior is "mu,tau2's shape,scale,v2's shape,scale" and then each coefficient's "mean,variance".
# Prints the CPU seconds of the sampling alone, and writes K and the coefficients after warm-up.
suppressMessages(library(nimble))
nimbleOptions(verbose = FALSE)
script_path <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
source(file.path(dirname(script_path), "corrected_crp.R"))
arguments <- commandArgs(trailingOnly = TRUE)
likelihood <- arguments[1]
m <- as.integer(arguments[2])
prior <- as.numeric(strsplit(arguments[3], ",")[[1]])
columns <- as.matrix(read.table(arguments[4]))
iterations <- as.integer(arguments[5])
warm_up <- as.integer(arguments[6])
n <- nrow(columns) / m
p <- ncol(columns) - 2
max_clusters <- min(n, 30)  # NIMBLE needs a cap on the clusters; a low one is in its favour
set.seed(1)

# The atoms are centred at the intercept. That is the same model, and lets NIMBLE draw the intercept exactly.
code <- nimbleCode({
  z[1:n] ~ dCRP(1, size = n)
  for (k in 1:max_clusters) atom[k] ~ dnorm(intercept, var = tau2)
  tau2 ~ dinvgamma(prior[2], scale = prior[3])
  if (likelihood == "normal") v2 ~ dinvgamma(prior[4], scale = prior[5])
  if (p > 0) {
    intercept ~ dnorm(prior[6], var = prior[7])
    for (term in 1:p) slope[term] ~ dnorm(prior[6 + 2 * term], var = prior[7 + 2 * term])
  }
  for (i in 1:n) for (j in 1:m) {
    if (p == 1) offset[i, j] <- slope[1] * x[(i - 1) * m + j, 3]
    if (p > 1) offset[i, j] <- inprod(slope[1:p], x[(i - 1) * m + j, 3:(p + 2)])
    if (likelihood == "normal") y[i, j] ~ dnorm(atom[z[i]] + offset[i, j], var = v2)
    if (likelihood == "binomial") y[i, j] ~ dbin(expit(atom[z[i]] + offset[i, j]), size[i, j])
    if (likelihood == "poisson") y[i, j] ~ dpois(exp(atom[z[i]] + offset[i, j]) * size[i, j])
  }
})
y <- matrix(columns[, 1], n, m, byrow = TRUE)
size <- matrix(columns[, 2], n, m, byrow = TRUE)
events <- rowSums(y) + 0.5
positions <- switch(likelihood, normal = rowMeans(y), binomial = qlogis(events / (rowSums(size) + 1)),
                    poisson = log(events / rowSums(size)))
constants <- list(n = n, m = m, p = p, max_clusters = max_clusters, prior = prior, x = columns, size = size)
initial_values <- list(z = ceiling(5 * rank(positions, ties.method = "first") / n), tau2 = var(positions),
                       atom = rep(quantile(positions, (1:5 - 0.5) / 5, names = FALSE), length.out = max_clusters))
if (likelihood == "normal") initial_values$v2 <- var(c(y))
if (p > 0) {
  initial_values <- c(initial_values, list(intercept = mean(positions), slope = rep(0, p)))
} else {
  constants <- c(constants, list(intercept = prior[1], offset = matrix(0, n, m)))
}
model <- nimbleModel(code, constants, list(y = y), initial_values)
configuration <- configureMCMC(model, monitors = c("z", if (p > 0) c("intercept", "slope")), print = FALSE)
use_corrected_crp_sampler(configuration, "z")
compiled <- compileNimble(model, sampler = buildMCMC(configuration))
timing <- system.time(compiled$sampler$run(iterations + warm_up, nburnin = warm_up, progressBar = FALSE))
draws <- as.matrix(compiled$sampler$mvSamples)
is_label <- startsWith(colnames(draws), "z[")
k <- apply(draws[, is_label], 1, function(row) length(unique(row)))
write.table(cbind(k, draws[, !is_label]), arguments[7], row.names = FALSE, col.names = FALSE)
cat(timing[["user.self"]] + timing[["sys.self"]], "\n")
