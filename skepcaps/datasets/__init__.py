"""Prepared TFDS data, and its division into training and test clips."""
