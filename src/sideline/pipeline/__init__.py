"""The streaming pass over a clip, and the run it leaves."""
