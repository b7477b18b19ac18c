"""Using a trained model: on clips, on streams, and as exported files."""
