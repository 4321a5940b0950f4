"""The run: its tables, and the folder that holds them."""
