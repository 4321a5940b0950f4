"""Identities over time: motion, association and refinement."""
