import re

from skepcaps.skeleton import LAYOUTS
from tfds_builders.published import PublishedBuilder


class UtdMhad(PublishedBuilder):
    """UTD-MHAD (Chen, Jafari and Kehtarnavaz, 2015): 27 actions by 8 people, 861 clips from a Kinect v1."""

    LAYOUT = LAYOUTS["utd"]
    NAME = re.compile(r"(?:^|/)(?P<id>a(?P<action>\d+)_s(?P<subject>\d+)_t\d+)_skeleton\.mat$", re.IGNORECASE)
    ARCHIVE = "Skeleton.zip"
    URL = "https://personal.utdallas.edu/~kehtar/UTD-MAD/Skeleton.zip"
    CLIPS = 861
    CLASSES = (
        "swipe left", "swipe right", "wave", "clap", "throw", "cross arms", "basketball shoot", "draw x",
        "draw circle clockwise", "draw circle counter-clockwise", "draw triangle", "bowling", "boxing",
        "baseball swing", "tennis swing", "arm curl", "tennis serve", "push", "knock", "catch",
        "pick up and throw", "jog", "walk", "sit to stand", "stand to sit", "lunge", "squat",
    )  # fmt: skip
