# NIMBLE's sampler of dCRP labels, with one statement removed.
# For a likelihood that is not conjugate, NIMBLE 1.4.1 redraws a singleton's atom from the prior before it weighs
# that cluster, where Neal's (2000) Algorithm 8 keeps the atom. So it removes singletons too often, and its K is
# below that of the model's posterior.
make_corrected_crp_sampler <- function() {
  original <- environment(nimble:::nf_getGeneratorFunction(sampler_CRP))
  lines <- deparse(original$run, width.cutoff = 500)
  redraw_index <- grep("sampledNonconjugate <- TRUE", lines, fixed = TRUE)[1] - 1
  stopifnot(grepl("$sample(i, model[[target]][i])", lines[redraw_index], fixed = TRUE))
  lines <- lines[-(redraw_index + 0:1)]
  arguments <- list(name = "sampler_corrected_CRP", contains = sampler_BASE, setup = original$setup,
                    run = eval(parse(text = lines)), methods = original$methods, where = globalenv())
  do.call(nimbleFunction, arguments, envir = asNamespace("nimble"))  # the setup calls private functions
}

use_corrected_crp_sampler <- function(configuration, target) {
  index <- configuration$findSamplersOnNodes(target)
  configuration$samplerConfs[[index]]$samplerFunction <- make_corrected_crp_sampler()
}
