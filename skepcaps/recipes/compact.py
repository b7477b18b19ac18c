"""The compact model: accurate on small datasets in minutes, on a CPU."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import tensorflow as tf
from pydantic import Field

from skepcaps.encoders import ClipBatch, CompactEncoder, Draws
from skepcaps.encoders.staging import staged_stretches
from skepcaps.models import CompactNetwork, Network
from skepcaps.models.logistic import fit_soft_logistic
from skepcaps.recipes.recipe import Recipe, Scores, Task, TrainingSettings, WindowFunction

_NETWORK_SETTINGS = ("members", "width", "depth", "kernel_size", "dropout", "smoothing")
_LARGE_DATA_CLIPS = 10_000
_STRETCHES_A_BATCH = 256


class CompactSettings(TrainingSettings):
    frames: int = Field(default=24, ge=2, le=512, description="sampled over a clip")
    members: int = Field(default=4, ge=1, le=32, description="networks that are averaged")
    width: int = Field(default=96, ge=1, le=4096)
    depth: int = Field(default=3, ge=0, le=32, description="residual pairs of convolutions")
    kernel_size: int = Field(default=5, ge=1, le=63)
    dropout: float = Field(default=0.2, ge=0, lt=1, description="of whole input features")
    smoothing: float = Field(default=0.1, ge=0, lt=1, description="of the labels")


class CompactRecipe(Recipe[CompactSettings]):
    SETTINGS = CompactSettings
    PRESETS: ClassVar[Mapping[str, Mapping[str, Any]]] = {"default": {}}
    BODY_SETTINGS = ("frames", *_NETWORK_SETTINGS[:4])
    WINDOWS_AT_ONCE = 256
    RUNS_ON_DEVICES = True

    @classmethod
    def defaults_for(cls, task: Task) -> dict[str, Any]:
        defaults = {
            "learning_rate": 1.5e-2, "weight_decay": 0.25, "balance": 1, "sharpness": 1.3,
            "crop": 0.05, "warp": 0.7, "yaw": 1.2, "tilt": 0.3, "roll": 0.15,
            "stretch": 0.15, "mirror": 0.4, "limbs": 0.1, "offset": 0.03,
        }  # fmt: skip
        if task.training_clips > _LARGE_DATA_CLIPS:
            # With this much data, one wide network uses the weights better than several narrow ones.
            defaults |= {
                "members": 1,
                "width": 208,
                "frames": 32,
                "batch_size": 64,
                "learning_rate": 4e-3,
                "weight_decay": 0.05,
            }
        return defaults

    def make_encoder(self, **common: Any) -> CompactEncoder:
        return CompactEncoder(frames=self.settings.frames, **common)

    def make_network(self) -> CompactNetwork:
        sizes = {name: getattr(self.settings, name) for name in _NETWORK_SETTINGS}
        return CompactNetwork(self.encoder.shape, len(self.task.classes), **sizes, dtype=self.settings.precision)

    def default_steps(self, steps_an_epoch: int) -> int:
        return max(min(1600, 120 * steps_an_epoch), 500, 50 * steps_an_epoch)

    def window_function(self, network: Network) -> WindowFunction:
        return network.folded_body()

    def clip_scores(self, network: Network, values: tf.Tensor, counts: tf.Tensor) -> Scores:
        return {
            "scores": tf.nn.softmax(self.settings.sharpness * tf.reduce_mean(network.member_logits(values), axis=1))
        }

    def fit_afterwards(self, network: Network, clips: ClipBatch, labels: np.ndarray, scratch: Path) -> None:
        """Regresses, from the frozen features, how much a stretch of a stream overlaps an action of each class."""
        rng, body = np.random.default_rng(self.settings.seed), self.window_function(network)
        width = network.body.output_shape[-1]

        @tf.function(autograph=False, reduce_retracing=True)
        def features_of(stretches: ClipBatch, step: tf.Tensor) -> tf.Tensor:
            draws = Draws(self.settings.seed, step, _STRETCHES_A_BATCH)
            return body(self.encoder(stretches, tf.zeros_like(stretches.starts), draws))

        features, targets = np.empty((0, width), np.float32), np.empty((0, network.classes), np.float32)
        for step in range(int(np.clip(len(labels) // 8, 8, 80))):
            stretches, actions, overlaps = staged_stretches(clips, _STRETCHES_A_BATCH, self.task.durations, rng)
            features = np.concatenate([features, features_of(stretches, tf.constant(step))])
            fits = np.zeros((_STRETCHES_A_BATCH, network.classes), np.float32)
            np.maximum.at(
                fits, (np.arange(_STRETCHES_A_BATCH)[:, None], labels[actions]), np.clip((overlaps - 0.3) / 0.5, 0, 1)
            )
            targets = np.concatenate([targets, fits])
        network.detector.set_weights(fit_soft_logistic(features, targets))

    def evidence(self, network: Network, values: tf.Tensor, counts: tf.Tensor) -> tf.Tensor:
        return tf.sigmoid(network.detector(values)) * self.clip_scores(network, values, counts)["scores"] ** 2
