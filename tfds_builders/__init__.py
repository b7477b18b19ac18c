"""TFDS builders. After `import tfds_builders`, `tfds.load("utd_mhad")` and the others work."""

from tfds_builders.demo.demo_dataset_builder import Demo
from tfds_builders.ntu.ntu_dataset_builder import Ntu
from tfds_builders.ntu120.ntu120_dataset_builder import Ntu120
from tfds_builders.nucla.nucla_dataset_builder import Nucla
from tfds_builders.recordings.recordings_dataset_builder import Recordings
from tfds_builders.utd_mhad.utd_mhad_dataset_builder import UtdMhad

__all__ = ["Demo", "Ntu", "Ntu120", "Nucla", "Recordings", "UtdMhad"]
