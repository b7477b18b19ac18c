from tfds_builders.ntu_common import ACTION_NAMES, NtuBuilder


class Ntu120(NtuBuilder):
    """NTU RGB+D 120 (Liu et al., 2020): 120 actions by 106 people, 113,945 usable clips from a Kinect v2."""

    CLASSES = ACTION_NAMES
    ARCHIVE = "nturgbd_skeletons_s001_to_s017.zip and nturgbd_skeletons_s018_to_s032.zip"
    IGNORED = "NTU_RGBD120_samples_with_missing_skeletons.txt"
    MANUAL_DOWNLOAD_INSTRUCTIONS = f"Put {ARCHIVE}, or their unpacked folders, in the manual folder."
