"""Measures that are pure functions of the tables of a run."""
