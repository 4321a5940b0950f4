"""One detector made of interchangeable parts: backbone, attention, neck, head and loss."""
