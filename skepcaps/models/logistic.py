"""Logistic regression onto targets between 0 and 1, which scikit-learn's does not take."""

import numpy as np
import tensorflow as tf
from scipy.optimize import minimize


def fit_soft_logistic(features: np.ndarray, targets: np.ndarray, penalty: float = 1e-3) -> list[np.ndarray]:
    """The `[features, outputs]` weights and the bias of independent sigmoid outputs."""
    mean, scale = features.mean(axis=0), features.std() + 1e-6
    inputs = tf.constant(np.column_stack([(features - mean) / scale, np.full(len(features), 10, np.float32)]))

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        logits = inputs @ flat.reshape(inputs.shape[1], -1).astype(np.float32)
        loss = float(tf.reduce_sum(tf.nn.sigmoid_cross_entropy_with_logits(targets, logits)))
        gradient = tf.matmul(inputs, tf.sigmoid(logits) - targets, transpose_a=True).numpy().ravel()
        return loss / len(features) + penalty * flat @ flat / 2, gradient / len(features) + penalty * flat

    start = np.zeros(inputs.shape[1] * targets.shape[1])
    found = minimize(objective, start, jac=True, method="L-BFGS-B", options={"maxiter": 100}).x.reshape(
        inputs.shape[1], -1
    )
    weights = found[:-1] / scale
    return [weights.astype(np.float32), (10 * found[-1] - mean @ weights).astype(np.float32)]
