"""Each interval method in a line."""

_PLAIN = "a plain band around the prediction"
METHODS = {
    "raw": f"{_PLAIN}, equally wide for everyone",
    "pearson": f"{_PLAIN}, widening with its square root",
    "pearson_weighted": f"{_PLAIN}, widening with it as a Tweedie model says",
    "deviance": f"{_PLAIN}, skewed as a Tweedie deviance is",
    "anscombe": f"{_PLAIN}, on a scale that evens out the skew",
    "lw_pearson": "a band whose width is learnt from the rating factors",
    "mondrian": "a band that is calibrated apart for each of a few groups",
    "cqr": "a low and a high quantile, learnt by boosted trees",
    "distributional": "the middle of each policy's own fitted distribution",
}


def explained(method: str) -> str:
    """
    >>> explained("cqr"), explained("mine")
    ('cqr (a low and a high quantile, learnt by boosted trees)', 'mine')
    """
    return f"{method} ({METHODS[method]})" if method in METHODS else method
