"""The headings under which a refresh lists what has changed since the last one."""

BEYOND_CHANCE = "Beyond chance"
WITHIN_CHANCE = "Within chance"
# Counts, choices and verdicts have no standard error to test a change against.
UNTESTED = "Changed, with no test of chance"
