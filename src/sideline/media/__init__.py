"""Footage and its clock: videos, images and folders of frames."""
