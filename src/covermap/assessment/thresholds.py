"""What counts as significant, material and enough."""

SIGNIFICANCE = 0.05
MATERIAL = 0.2  # of α: a fifth more misses than promised
MIN_ROWS = 800  # the CVI paper's least sample for a usable eta_hat
MIN_EXPECTED_MISSES = 40  # with fewer, even a third more misses on the whole book passes unseen
