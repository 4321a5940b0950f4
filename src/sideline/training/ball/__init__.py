"""The ball network, and the real and drawn samples that it learns from."""
