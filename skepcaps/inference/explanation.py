"""What decided a label, found by taking movement away and scoring again."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import tensorflow as tf
from scipy.special import logit

from skepcaps.encoders import ClipBatch
from skepcaps.errors import UserError
from skepcaps.inference.recognizer import Prediction, Recognizer
from skepcaps.recipes.recipe import Variation
from skepcaps.skeleton import Clip
from skepcaps.skeleton.geometry import known_part, mix_joints, ratio

_MOMENTS = 8


@dataclass(frozen=True)
class Explanation:
    """Weights are the fall in the label's log-odds when a joint is held still, or a stretch of time is blanked.

    Attributes:
        edges: the frames that bound the stretches.
        variation: for a model with a decoder, what one dimension of the label's capsule encodes.
    """

    clip: Clip
    prediction: Prediction
    joint_weights: np.ndarray
    edges: np.ndarray
    moment_weights: np.ndarray
    variation: Variation | None

    @property
    def deciding_joints(self) -> list[str]:
        return [self.clip.layout.joints[joint] for joint in np.argsort(-self.joint_weights)[:3]]

    @property
    def deciding_frames(self) -> tuple[int, int]:
        moment = self.moment_weights.argmax()
        return int(self.edges[moment]), int(self.edges[moment + 1])


def _held_still(clip: Clip, joint: int) -> Clip:
    """With the joint at its mean place relative to the root."""
    layout, joints = clip.layout, clip.joints.copy()
    root = mix_joints(joints, layout.weights_for([layout.nodes[layout.root]]))[:, :, 0]
    offsets, known = known_part(joints[:, :, joint] - root)
    joints[:, :, joint] = root + ratio(offsets.sum(axis=0), known.sum(axis=0))
    return replace(clip, joints=joints)


def _blanked(clip: Clip, start: int, end: int) -> Clip:
    """With the clip's mean pose in place of these frames."""
    values, known = known_part(clip.joints)
    joints = clip.joints.copy()
    joints[start:end] = ratio(values.sum(axis=0), known.sum(axis=0))
    return replace(clip, joints=joints)


def explain(recognizer: Recognizer, clip: Clip, dimension: int | None = None) -> Explanation:
    prediction = recognizer.predict(clip)
    classifier = recognizer.classifier
    one = ClipBatch.from_padded(tf.constant(clip.joints[None]), tf.constant([clip.frames]), recognizer.task.people)
    variation = classifier.recipe.variation(
        classifier.network, one, recognizer.classes.index(prediction.label), dimension
    )
    if variation is None and dimension is not None:
        raise UserError("--dimension is for the capsule network")

    def falls(changed: list[Prediction]) -> np.ndarray:
        odds = logit(np.clip([p.scores[prediction.label] for p in (prediction, *changed)], 1e-7, 1 - 1e-7))
        return odds[0] - odds[1:]

    edges = np.unique(np.linspace(0, clip.frames, _MOMENTS + 1).round().astype(int))
    joints = falls(recognizer.predict_many(_held_still(clip, joint) for joint in range(len(clip.layout.joints))))
    moments = falls(recognizer.predict_many(_blanked(clip, start, end) for start, end in pairwise(edges)))
    return Explanation(clip, prediction, joints, edges, moments, variation)
