import re

from skepcaps.skeleton import LAYOUTS
from tfds_builders.published import PublishedBuilder


class Nucla(PublishedBuilder):
    """Northwestern-UCLA (Wang et al., 2014): 10 actions by 10 people from 3 views, 1,484 clips from a Kinect v1."""

    LAYOUT = LAYOUTS["kinect1"]
    # The view ends the name in the JSON release, and names a folder in the original one.
    NAME = re.compile(
        r"(?:^|/)(?=(?:view_|a\d\d_s\d\d_e\d\d_v0)(?P<view>\d))(?:view_\d/)?"
        r"(?P<id>a(?P<action>\d\d)_s(?P<subject>\d\d)_e\d\d)(?:_v0\d\.json|/frame_\w+_skeletons\.txt)$",
        re.IGNORECASE,
    )
    ARCHIVE = "all_sqe.zip"
    URL = "https://www.dropbox.com/s/10pcm4pksjy6mkq/all_sqe.zip?dl=1"
    CLIPS = 1484
    ACTIONS = (1, 2, 3, 4, 5, 6, 8, 9, 11, 12)
    CLASSES = (
        "pick up with one hand", "pick up with two hands", "drop trash", "walk around", "sit down",
        "stand up", "donning", "doffing", "throw", "carry",
    )  # fmt: skip

    def clip_id(self, match: re.Match[str]) -> str:
        return f"{match['id'].lower()}_v0{match['view']}"
