"""Make ready for next year's policies, and back-test that: totals, distributions and the trend."""
