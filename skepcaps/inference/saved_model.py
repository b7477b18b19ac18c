"""The SavedModel: raw joints in, class out, with nothing but TensorFlow."""

import errno
import os
from pathlib import Path

import tensorflow as tf

from skepcaps.atomic import replacing
from skepcaps.inference.graph import Classifier


def export_saved_model(classifier: Classifier, path: Path) -> None:
    module = tf.Module()
    module.classify_batch = tf.function(classifier.classify_batch, classifier.batch_specs, autograph=False)

    def classify(joints: tf.Tensor) -> dict[str, tf.Tensor]:
        return {name: values[0] for name, values in module.classify_batch(joints[None], tf.shape(joints)[:1]).items()}

    module.classify = tf.function(classify, [classifier.clip_spec], autograph=False)
    module.class_names = tf.Variable(classifier.task.classes, trainable=False)
    module.joint_names = tf.Variable(classifier.task.skeleton.joints, trainable=False)
    batch = module.classify_batch.get_concrete_function()
    # Only what inference reads: no decoder, no centres, no unfolded weights.
    module.weights = list(batch.variables)
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    with replacing(path) as partial:
        try:
            tf.saved_model.save(module, str(partial), {"serving_default": batch}, options)
        except tf.errors.ResourceExhaustedError:  # TensorFlow's word for a full disk.
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(path)) from None
