"""Joints to network inputs, in pure TensorFlow. An encoder never sees a label."""

from skepcaps.encoders.augmentation import Augmentation
from skepcaps.encoders.batch import ClipBatch
from skepcaps.encoders.compact import CompactEncoder
from skepcaps.encoders.draws import Draws
from skepcaps.encoders.encoder import Encoder
from skepcaps.encoders.skepxel import SkepxelEncoder
from skepcaps.encoders.tssi import TssiEncoder

__all__ = ["Augmentation", "ClipBatch", "CompactEncoder", "Draws", "Encoder", "SkepxelEncoder", "TssiEncoder"]
