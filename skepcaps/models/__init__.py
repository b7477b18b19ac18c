"""Layers, networks and losses. Importing this package lets Keras load a run's `model.keras`."""

from skepcaps.models.capsnet import CapsuleNetwork
from skepcaps.models.capsules import CapsuleLayer, PrimaryCapsules
from skepcaps.models.compact import CompactNetwork
from skepcaps.models.inception_resnet import inception_resnet_v1
from skepcaps.models.losses import CentreLoss, LossBalance, margin_loss
from skepcaps.models.network import Network
from skepcaps.models.routing import capsule_lengths, squash
from skepcaps.models.skepxel import SkepxelNetwork

__all__ = [
    "CapsuleLayer",
    "CapsuleNetwork",
    "CentreLoss",
    "CompactNetwork",
    "LossBalance",
    "Network",
    "PrimaryCapsules",
    "SkepxelNetwork",
    "capsule_lengths",
    "inception_resnet_v1",
    "margin_loss",
    "squash",
]
