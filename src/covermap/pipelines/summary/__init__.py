"""The result of a refresh in brief, and what changed since the previous one."""
