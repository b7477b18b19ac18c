"""Scores of clips, and what is measured from them."""
