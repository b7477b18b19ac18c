from tfds_builders.ntu_common import ACTION_NAMES, NtuBuilder


class Ntu(NtuBuilder):
    """NTU RGB+D (Shahroudy et al., 2016): 60 actions by 40 people, 56,578 usable clips from a Kinect v2."""

    CLASSES = ACTION_NAMES[:60]
    ARCHIVE = "nturgbd_skeletons_s001_to_s017.zip"
    IGNORED = "NTU_RGBD_samples_with_missing_skeletons.txt"
    MANUAL_DOWNLOAD_INSTRUCTIONS = f"Put {ARCHIVE}, or its unpacked folder, in the manual folder."
