"""The CPU speed benchmark; README.md beside this file says how to run it."""
