"""The works that a report may cite: authors and year, title, and journal."""

REFERENCES = {
    "anderson": (
        "Anderson, J. R. (1991).",
        "The adaptive nature of human categorization.",
        "Psychological Review",
    ),
    "ashby": (
        "Ashby, F. G., & Gott, R. E. (1988).",
        "Decision rules in the perception and categorization of multidimensional stimuli.",
        "Journal of Experimental Psychology: Learning, Memory, and Cognition",
    ),
    "hendrickson": (
        "Hendrickson, A. T., Perfors, A., Navarro, D. J., & Ransom, K. (2019).",
        "Sample size, number of categories and sampling assumptions: Exploring some differences "
        "between categorization and generalization.",
        "Cognitive Psychology",
    ),
    "jarecki": (
        "Jarecki, J. B., Meder, B., & Nelson, J. D. (2018).",
        "Naïve and robust: Class-conditional independence in human classification learning.",
        "Cognitive Science",
    ),
    "kruschke": (
        "Kruschke, J. K. (1992).",
        "ALCOVE: An exemplar-based connectionist model of category learning.",
        "Psychological Review",
    ),
    "nosofsky": (
        "Nosofsky, R. M. (1986).",
        "Attention, similarity, and the identification–categorization relationship.",
        "Journal of Experimental Psychology: General",
    ),
    "rigoux": (
        "Rigoux, L., Stephan, K. E., Friston, K. J., & Daunizeau, J. (2014).",
        "Bayesian model selection for group studies—revisited.",
        "NeuroImage",
    ),
    "stephan": (
        "Stephan, K. E., Penny, W. D., Daunizeau, J., Moran, R. J., & Friston, K. J. (2009).",
        "Bayesian model selection for group studies.",
        "NeuroImage",
    ),
    "rouder": (
        "Rouder, J. N., Morey, R. D., Speckman, P. L., & Province, J. M. (2012).",
        "Default Bayes factors for ANOVA designs.",
        "Journal of Mathematical Psychology",
    ),
}
