"""The whole chain from joints to class scores, which evaluation, `Recognizer` and the exports all run."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
import tensorflow as tf
from keras import ops

from skepcaps.encoders.batch import ClipBatch, numbered_parts, padded_batches
from skepcaps.models import Network
from skepcaps.recipes.recipe import Recipe, Scores, mean_by_owner
from skepcaps.skeleton.axes import rotation_to_y_up
from skepcaps.skeleton.geometry import mark_missing


class Classifier:
    def __init__(self, recipe: Recipe[Any], network: Network) -> None:
        self.recipe, self.network, self.task = recipe, network, recipe.task
        self.window_function = recipe.window_function(network)
        joints = len(self.task.skeleton.joints)
        self.clip_spec = tf.TensorSpec([None, None, joints, 3], tf.float32, "joints")
        self.batch_specs = [
            tf.TensorSpec([None, *self.clip_spec.shape], tf.float32, "joints"),
            tf.TensorSpec([None], tf.int32, "lengths"),
        ]

    def scores(self, joints: tf.Tensor, lengths: tf.Tensor, bounded: bool = True) -> Scores:
        """For a padded batch of `Clip.joints`. A clip with nobody in it gets equal scores for all classes."""
        clips = ClipBatch.from_padded(joints, lengths, self.task.people)
        parts, counts = self._cut(clips) if self.task.cutting.frames else (clips, None)
        scores = self.recipe.clip_scores(self.network, *self.recipe.window_values(self.window_function, parts, bounded))
        if counts is not None:
            scores = {name: mean_by_owner(values, counts) for name, values in scores.items()}
        nobody = clips.lengths[:, None] == 0
        return {name: tf.where(nobody, 1 / len(self.task.classes), values) for name, values in scores.items()}

    def _cut(self, clips: ClipBatch) -> tuple[ClipBatch, tf.Tensor]:
        """Long clips as the windows that the model was trained on, and each clip's number of them."""
        cutting = self.task.cutting
        slack = tf.where(clips.lengths > cutting.longest, clips.lengths - cutting.frames, 0)
        counts = (slack + cutting.hop - 1) // cutting.hop + 1
        owners, numbers = numbered_parts(counts)
        parts, slack = clips.take(owners), tf.gather(slack, owners)
        return parts.cut(tf.minimum(numbers * cutting.hop, slack), parts.lengths - slack), counts

    def from_source(self, joints: tf.Tensor) -> tf.Tensor:
        """Joints as the training data's source gives them -> as `Clip.joints`."""
        joints = mark_missing(joints, self.task.is_2d, ops)
        rotation = rotation_to_y_up(self.task.skeleton.up)
        if np.array_equal(rotation, np.eye(3)):
            return joints
        return tf.gather(joints, np.abs(rotation).argmax(axis=0), axis=-1) * rotation.sum(axis=0)

    def classify_batch(self, joints: tf.Tensor, lengths: tf.Tensor) -> dict[str, tf.Tensor]:
        scores = self.scores(self.from_source(joints), lengths)["scores"]
        # Equal scores mean that nobody was seen: no label.
        index = tf.where(
            tf.reduce_max(scores, 1) > tf.reduce_min(scores, 1), tf.argmax(scores, 1), len(self.task.classes)
        )
        return {"label": tf.gather([*self.task.classes, ""], index), "scores": scores}

    @cached_property
    def compiled_scores(self) -> Any:
        return tf.function(self.scores, autograph=False).get_concrete_function(*self.batch_specs)

    @cached_property
    def compiled_evidence(self) -> Any:
        """`Recipe.evidence` for a padded batch of stretches of a stream."""

        def evidence(joints: tf.Tensor, lengths: tf.Tensor) -> tf.Tensor:
            clips = ClipBatch.from_padded(joints, lengths, self.task.people)
            return self.recipe.evidence(self.network, *self.recipe.window_values(self.window_function, clips))

        return tf.function(evidence, autograph=False).get_concrete_function(*self.batch_specs)

    def score_clips(self, clips: Iterable[np.ndarray]) -> dict[str, np.ndarray]:
        """For any number of `Clip.joints`, in bounded memory."""
        batches = [
            self.compiled_scores(tf.constant(joints), tf.constant(lengths)) for joints, lengths in padded_batches(clips)
        ]
        nothing = np.zeros((0, len(self.task.classes)), np.float32)
        return {
            name: np.concatenate([nothing, *(b[name] for b in batches)])
            for name in self.compiled_scores.structured_outputs
        }
