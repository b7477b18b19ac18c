"""A LiteRT model for devices: raw joints in, class scores out, with built-in operations alone."""

import contextlib
import io
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import tensorflow as tf

from skepcaps.atomic import replacing
from skepcaps.errors import UserError
from skepcaps.inference.graph import Classifier

TOLERANCE = 1e-3


def _probes(joints: int) -> list[np.ndarray]:
    """Random walks of several lengths, with a second body, missing joints and an empty frame."""
    rng = np.random.default_rng(0)
    probes = []
    for frames, bodies in ((1, 1), (40, 1), (75, 2), (400, 1)):
        walk = rng.normal(size=(bodies, joints, 3)) + rng.normal(0, 0.05, (frames, bodies, joints, 3)).cumsum(axis=0)
        probes.append(walk.astype(np.float32))
    probes[1][:, :, -1] = 0
    probes[1][5:9, :, 1] = np.nan
    probes[2][20] = probes[2][50:, 1] = 0
    return probes


def export_litert(classifier: Classifier, saved_model: Path, path: Path) -> float:
    """Writes the model only if it agrees with the SavedModel, and returns their largest difference."""
    try:
        from ai_edge_litert.interpreter import Interpreter
    except ImportError:
        raise UserError("--format litert needs the litert extra: pip install 'skepcaps[litert]'") from None

    def classify(joints: tf.Tensor) -> dict[str, tf.Tensor]:
        scores = classifier.scores(classifier.from_source(joints[None]), tf.shape(joints)[:1], bounded=False)
        return {"scores": scores["scores"][0]}

    module = tf.Module()
    function = tf.function(classify, autograph=False).get_concrete_function(classifier.clip_spec)
    module.weights = list(function.variables)
    # Through a SavedModel, since converting the function itself silently loses the weights.
    with TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        tf.saved_model.save(module, folder, {"serving_default": function})
        content = tf.lite.TFLiteConverter.from_saved_model(folder).convert()

    converted, original = (
        Interpreter(model_content=content).get_signature_runner(),
        tf.saved_model.load(str(saved_model)),
    )
    probes = _probes(classifier.clip_spec.shape[2])
    gap = float(
        np.max([np.abs(converted(joints=probe)["scores"] - original.classify(probe)["scores"]) for probe in probes])
    )
    if not gap <= TOLERANCE:
        raise UserError(f"the LiteRT model's scores differ from the SavedModel's by {gap:.2g}, so it was not written")
    with replacing(path) as partial:
        partial.write_bytes(content)
    return gap
