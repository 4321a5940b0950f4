"""Records, box geometry and errors that every other layer shares."""
