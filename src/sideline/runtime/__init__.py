"""Inference engine and shipped weights."""
