"""Definitions of the symbols and terms. glossary.js marks their occurrences in a page."""

from typing import NamedTuple


class Term(NamedTuple):
    name: str
    pattern: str  # a regular expression for whole words; at one position, the first matching term is used
    definition: str


GLOSSARY = (
    Term("cluster", "[Cc]lusters?", "The observations that share one atom of G: one block of the partition."),
    Term("K", "K", "The number of clusters. E(K) is its expected value."),
    Term("law of K", "[Ll]aws?(?= of K)", "The distribution of K: how probable each number of clusters is."),
    Term("P, P′", "P (?:to|−) P′", "The law of K before the base is widened (P), and after (P′)."),
    Term("n", "n", "The number of observations."),
    Term(
        "vague prior",
        "[Vv]ague prior",
        "A diffuse prior: one with a very large variance, chosen in the hope of assuming little.",
    ),
    Term(
        "base measure G0",
        "G0|[Bb]ases?(?: measure| variance| G0)?",
        "The distribution from which each new cluster draws its atom. A wider base is a vaguer prior.",
    ),
    Term(
        "middle",
        "[Mm]iddle",
        "The paper's term for a fixed central region, where you expect most of the data. It is shaded "
        "yellow.",
    ),
    Term("p0", "p0", "The probability that the base gives to the middle. It tends to 0 as the base widens."),
    Term("M*", r"M\*", "The mass that lies in the middle, M × p0. It sets how many clusters form there."),
    Term(
        "local mass",
        "[Ll]ocal[ -]mass",
        "M* = M × p0, which governs the clustering given that all values lie in the middle. "
        "The paper's prior, in blue, raises M as the base widens, to preserve it. "
        "Under Pitman–Yor, raise θ so that the middle keeps its expected number of clusters.",
    ),
    Term(
        "mass M",
        "[Mm]ass M|M|Mass(?= in the middle)",
        "The concentration parameter of a Dirichlet process. The larger it is, the more clusters.",
    ),
    Term(
        "independence",
        "[Ii]ndependence",
        "The usual practice, in dashed orange: choose M independently of the base. Widening the base then "
        "lowers the mass in the middle.",
    ),
    Term(
        "tilted prior",
        "[Tt]ilted(?: prior)?",
        "Our own prior, in pink: each cluster multiplies the prior by r (ρ in the lessons), the middle's "
        "old probability over "
        "its new one. It is not in the paper, and has not been peer reviewed.",
    ),
    Term("baseline", "[Bb]aseline", "The prior before its base is widened, in black."),
    Term(
        "calibrated",
        "[Cc]alibrated",
        "On the scale of the data, before inflation. The default is estimated from them: empirical Bayes.",
    ),
    Term(
        "inflation",
        "[Ii]nflat(?:ion|ed|ing)",
        "The factor by which the base's variance is multiplied to make the prior vaguer.",
    ),
    Term(
        "Dirichlet process",
        "Dirichlet(?: process)?",
        "A prior on discrete distributions G, with mass M and base measure G0. Ties among draws from G are "
        "the clusters.",
    ),
    Term(
        "Pitman–Yor process",
        "Pitman–Yor",
        "A wider family than the Dirichlet process, with a strength θ and a discount σ in place of M.",
    ),
    Term(
        "strength θ",
        "(?:[Ss]trength )?θ",
        "The Pitman–Yor concentration parameter. With σ = 0 it is the mass M.",
    ),
    Term(
        "discount σ",
        "(?:[Dd]iscount )?σ",
        "From 0 to below 1. The larger it is, the more small clusters. At 0 the process is Dirichlet.",
    ),
    Term("τ²", "τ²", "The variance of the base: how far apart clusters may lie."),
    Term("v²", "v²", "The variance of the observations within a cluster."),
    Term(
        "total variation",
        "[Tt]otal variation",
        "How much two distributions differ: the sum of their absolute differences. It is 0 if they "
        "are the same and 2 if they do not overlap.",
    ),
    Term(
        "clustering difference",
        "[Cc]lustering difference",
        "Our name for the absolute change in the co-clustering probability, summed over all pairs. Plots "
        "divide it by the number of pairs.",
    ),
    Term(
        "noise floor",
        "[Nn]oise floor",
        "Our name for the distance between two fits that Monte Carlo error alone would give.",
    ),
    Term(
        "Monte Carlo error",
        "MCSE|Monte Carlo (?:noise|(?:standard )?error)",
        "The error of an estimate from finitely many draws. Its standard deviation is the Monte Carlo "
        "standard error, MCSE.",
    ),
    Term("MCMC", "MCMC", "Markov chain Monte Carlo: sampling by a chain that converges to the posterior."),
    Term("R-hat", "R-hat", "Compares the variance between and within MCMC chains. Close to 1, they agree."),
    Term(
        "own spread",
        "[Oo]wn spreads?",
        "Our name for a location–scale mixture, in which each cluster has its own variance.",
    ),
    Term("atom", "[Aa]toms?", "A point to which the discrete distribution G gives positive probability."),
    Term("component", "[Cc]omponents?", "One term of a mixture density. An occupied one is a cluster."),
    Term(
        "best partition",
        "[Bb]est partition",
        "Our name for the point estimate of the partition that minimises the posterior expected variation "
        "of information.",
    ),
    Term(
        "P(apart)",
        r"P\(apart\)",
        "Our name for the posterior probability that a cluster of the best partition is separate: the share "
        "of draws in which it has not merged into another.",
    ),
    Term("partition", "[Pp]artitions?", "A division of the observations into clusters."),
    Term(
        "co-clustering",
        "[Cc]o-clustering",
        "The posterior probability that two observations share a cluster.",
    ),
    Term(
        "empirical Bayes",
        "[Ee]mpirical Bayes",
        "Estimating the prior from the data. Credible intervals do not include the error of that estimate.",
    ),
    Term(
        "effective sample size",
        "[Ee]ffective sample size",
        "How many independent draws the sampler's correlated draws are worth.",
    ),
)
