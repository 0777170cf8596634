"""The works that a methods paragraph can cite, and the reference list of those that it did."""

from collections.abc import Sequence

from surveyml.render.blocks import Chapter, Paragraph

WORKS = {
    "Barnard & Rubin, 1999": "Barnard, J., & Rubin, D. B. (1999). Small-sample degrees of freedom with "
    "multiple imputation. Biometrika, 86(4), 948–955.",
    "Binder, 1983": "Binder, D. A. (1983). On the variances of asymptotically normal estimators from complex "
    "surveys. International Statistical Review, 51(3), 279–292.",
    "Breiman, 2001": "Breiman, L. (2001). Random forests. Machine Learning, 45(1), 5–32.",
    "Breiman et al., 1984": "Breiman, L., Friedman, J. H., Olshen, R. A., & Stone, C. J. (1984). "
    "Classification and regression trees. Wadsworth.",
    "Brier, 1950": "Brier, G. W. (1950). Verification of forecasts expressed in terms of probability. "
    "Monthly Weather Review, 78(1), 1–3.",
    "Chawla et al., 2002": "Chawla, N. V., Bowyer, K. W., Hall, L. O., & Kegelmeyer, W. P. (2002). SMOTE: "
    "Synthetic minority over-sampling technique. Journal of Artificial Intelligence Research, 16, 321–357.",
    "Cook & Stefanski, 1994": "Cook, J. R., & Stefanski, L. A. (1994). Simulation-extrapolation estimation "
    "in parametric measurement error models. Journal of the American Statistical Association, 89(428), "
    "1314–1328.",
    "Cortes & Vapnik, 1995": "Cortes, C., & Vapnik, V. (1995). Support-vector networks. Machine Learning, "
    "20(3), 273–297.",
    "Deming & Stephan, 1940": "Deming, W. E., & Stephan, F. F. (1940). On a least squares adjustment of a "
    "sampled frequency table when the expected marginal totals are known. The Annals of Mathematical "
    "Statistics, 11(4), 427–444.",
    "Firth, 1993": "Firth, D. (1993). Bias reduction of maximum likelihood estimates. Biometrika, 80(1), "
    "27–38.",
    "Friedman, 2001": "Friedman, J. H. (2001). Greedy function approximation: A gradient boosting machine. "
    "The Annals of Statistics, 29(5), 1189–1232.",
    "Koenker & Bassett, 1978": "Koenker, R., & Bassett, G. (1978). Regression quantiles. Econometrica, "
    "46(1), 33–50.",
    "Li et al., 1991": "Li, K. H., Raghunathan, T. E., & Rubin, D. B. (1991). Large-sample significance "
    "levels from multiply imputed data using moment-based statistics and an F reference distribution. "
    "Journal of the American Statistical Association, 86(416), 1065–1073.",
    "Little, 1986": "Little, R. J. A. (1986). Survey nonresponse adjustments for estimates of means. "
    "International Statistical Review, 54(2), 139–157.",
    "Little, 1988": "Little, R. J. A. (1988). Missing-data adjustments in large surveys. Journal of Business "
    "& Economic Statistics, 6(3), 287–296.",
    "Lumley & Scott, 2015": "Lumley, T., & Scott, A. (2015). AIC and BIC for modeling with complex survey "
    "data. Journal of Survey Statistics and Methodology, 3(1), 1–18.",
    "Rao & Scott, 1984": "Rao, J. N. K., & Scott, A. J. (1984). On chi-squared tests for multiway "
    "contingency tables with cell proportions estimated from survey data. The Annals of Statistics, 12(1), "
    "46–60.",
    "Rubin, 1987": "Rubin, D. B. (1987). Multiple imputation for nonresponse in surveys. Wiley.",
    "van der Laan et al., 2007": "van der Laan, M. J., Polley, E. C., & Hubbard, A. E. (2007). "
    "Super learner. Statistical Applications in Genetics and Molecular Biology, 6(1), Article 25.",
    "Varma & Simon, 2006": "Varma, S., & Simon, R. (2006). Bias in error estimation when using "
    "cross-validation for model selection. BMC Bioinformatics, 7, 91.",
    "Zou & Hastie, 2005": "Zou, H., & Hastie, T. (2005). Regularization and variable selection via the "
    "elastic net. Journal of the Royal Statistical Society: Series B, 67(2), 301–320.",
}


_LONG_PARAGRAPH = 400


def paper_section(method: Sequence[str], results: Sequence[str] = ()) -> Chapter:
    """Paragraphs from these passages, then the reference of each work that they cite by its key."""
    paragraphs = [*_paragraphs("Method.", method), *_paragraphs("Results.", results)]
    cited = [reference for key, reference in WORKS.items() if any(key in text for text in paragraphs)]
    blocks = [Paragraph(text) for text in (*paragraphs, *(["References"] if cited else []), *cited)]
    gist = "method, results and references" if results else "method and references"
    return Chapter("Text for a paper", blocks, gist)


def _paragraphs(heading: str, passages: Sequence[str]) -> list[str]:
    """A long passage starts a new paragraph, unless the one before it is short."""
    paragraphs = [heading] if passages else []
    for passage in passages:
        if min(len(paragraphs[-1]), 2 * len(passage)) > _LONG_PARAGRAPH:
            paragraphs.append(passage)
        else:
            paragraphs[-1] += f" {passage}"
    return paragraphs
