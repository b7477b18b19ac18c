"""What NTU RGB+D 60 and 120 share."""

import re
from pathlib import Path
from typing import ClassVar

from skepcaps.errors import UserError, located
from skepcaps.readers import Source
from skepcaps.readers.files import RawFile, plain_file
from skepcaps.skeleton import LAYOUTS
from tfds_builders.base import Inputs
from tfds_builders.published import PublishedBuilder, download

ACTION_NAMES = (
    "drink water", "eat meal", "brush teeth", "brush hair", "drop", "pick up", "throw", "sit down", "stand up",
    "clapping", "reading", "writing", "tear up paper", "put on jacket", "take off jacket", "put on a shoe",
    "take off a shoe", "put on glasses", "take off glasses", "put on a hat", "take off a hat", "cheer up",
    "hand waving", "kicking something", "reach into pocket", "hopping", "jump up", "phone call",
    "play with phone", "type on a keyboard", "point to something", "taking a selfie", "check time",
    "rub two hands", "nod head or bow", "shake head", "wipe face", "salute", "put palms together",
    "cross hands in front", "sneeze or cough", "staggering", "falling down", "headache", "chest pain",
    "back pain", "neck pain", "nausea or vomiting", "fan self", "punch or slap", "kicking", "pushing",
    "pat on back", "point finger", "hugging", "giving object", "touch pocket", "shaking hands",
    "walking towards", "walking apart",
    "put on headphones", "take off headphones", "shoot at basket", "bounce ball", "tennis bat swing",
    "juggle table tennis ball", "hush", "flick hair", "thumb up", "thumb down", "make OK sign",
    "make victory sign", "staple book", "counting money", "cutting nails", "cutting paper", "snap fingers",
    "open bottle", "sniff or smell", "squat down", "toss a coin", "fold paper", "ball up paper",
    "play magic cube", "apply cream on face", "apply cream on hand", "put on bag", "take off bag",
    "put object into bag", "take object out of bag", "open a box", "move heavy objects", "shake fist",
    "throw up cap", "hands up", "cross arms", "arm circles", "arm swings", "run on the spot", "butt kicks",
    "cross toe touch", "side kick", "yawn", "stretch oneself", "blow nose", "hit with object", "wield knife",
    "knock over", "grab stuff", "shoot with gun", "step on foot", "high-five", "cheers and drink",
    "carry object", "take a photo", "follow", "whisper", "exchange things", "support somebody",
    "rock-paper-scissors",
)  # fmt: skip

_ID = r"S(?P<setup>\d{3})C(?P<view>\d{3})P(?P<subject>\d{3})R\d{3}A(?P<action>\d{3})"


class NtuBuilder(PublishedBuilder, skip_registration=True):
    """`IGNORED` is the authors' list of samples with missing skeletons, which `URL` leads to."""

    LAYOUT = LAYOUTS["kinect2"]
    NAME = re.compile(rf"(?:^|/)(?P<id>{_ID})\.skeleton$", re.IGNORECASE)
    URL = "https://raw.githubusercontent.com/shahroudy/NTURGB-D/master/Matlab/"
    IGNORED: ClassVar[str]

    def clip_id(self, match: re.Match[str]) -> str:
        return match["id"].upper()

    def complete(self, clips: dict[str, Source], files: list[RawFile], manual_dir: Path, download_dir: Path) -> Inputs:
        if not clips:
            raise UserError(
                f"no NTU files in {manual_dir}. Request {self.ARCHIVE} at "
                "https://rose1.ntu.edu.sg/dataset/actionRecognition/ and put it there, or give --manual-dir"
            )
        listing = next((file for file in files if file.base_name.lower() == self.IGNORED.lower()), None)
        listing = listing or plain_file(download(self.URL + self.IGNORED, download_dir / self.IGNORED, manual_dir))
        with located(listing):
            ignored = {match[0] for match in re.finditer(_ID, listing.text().upper())}
        return Inputs([source for key, source in clips.items() if key not in ignored])
