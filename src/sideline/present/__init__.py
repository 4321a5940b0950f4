"""What people and other programs read: the report, the preview video and the exports."""
