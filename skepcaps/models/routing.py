"""Dynamic routing (Sabour, Frosst and Hinton, 2017), and three exact ways to compute its sums.

Inputs are `[batch, inputs, input dimensions]`, and sums `[capsules, batch, dimensions]`. The routing logits are
linear in the outputs, so each iteration needs only the sum of the earlier ones.
"""

from collections.abc import Callable
from typing import NamedTuple

import tensorflow as tf
from keras import ops

from skepcaps.models.network import Tensor


class Sums(NamedTuple):
    """Of the votes: unweighted, and weighted by their agreement with given outputs."""

    plain: Tensor
    weighted: Callable[[Tensor], Tensor]


def capsule_lengths(capsules: Tensor, keepdims: bool = False) -> Tensor:
    """Along the last axis, in float32, with a finite gradient at zero."""
    return ops.sqrt(ops.sum(ops.square(ops.cast(capsules, "float32")), axis=-1, keepdims=keepdims) + 1e-12)


def squash(capsules: Tensor) -> Tensor:
    """Shrinks each vector's length l to l² / (1 + l²). The result is float32."""
    length = capsule_lengths(capsules, keepdims=True)
    return ops.cast(capsules, "float32") * (length / (1 + length * length))


def route(sums: Sums, iterations: int) -> Tensor:
    """`[batch, capsules, dimensions]`"""
    earlier = outputs = squash(sums.plain / sums.plain.shape[0])
    for _ in range(iterations - 1):
        outputs = squash(sums.weighted(ops.cast(earlier, sums.plain.dtype)))
        earlier = earlier + outputs
    return ops.transpose(outputs, (1, 0, 2))


def _couplings(logits: Tensor, axis: int = 0) -> Tensor:
    """A softmax in float32, without the two transposes that `ops.softmax` would make."""
    exact = ops.cast(logits, "float32")
    weights = ops.exp(exact - ops.stop_gradient(ops.max(exact, axis, keepdims=True)))
    return ops.cast(weights * (1 / ops.sum(weights, axis, keepdims=True)), logits.dtype)


def sums_without_votes(inputs: Tensor, kernel: Tensor) -> Sums:
    """For training, with a kernel of `[input dimensions, capsules, dimensions, inputs]`.

    The weighted sum is a product of (coupling x input) with the matrices, and the agreement is the reverse product,
    dotted with the input.
    """
    parts = list(zip(ops.unstack(ops.transpose(inputs, (2, 0, 1))), ops.unstack(kernel), strict=True))

    def weighted(outputs: Tensor) -> Tensor:
        couplings = _couplings(sum(ops.matmul(outputs, w) * u for u, w in parts))
        return sum(ops.einsum("cbn,cdn->cbd", couplings * u, w) for u, w in parts)

    plain = sum(ops.matmul(u, ops.transpose(ops.reshape(w, (-1, w.shape[-1])))) for u, w in parts)
    return Sums(ops.transpose(ops.reshape(plain, (-1, *kernel.shape[1:3])), (1, 0, 2)), weighted)


def sums_of_votes(inputs: Tensor, kernel: Tensor) -> Sums:
    """For a few windows, which wait on memory: reads the `[inputs, input dimensions, capsules, dimensions]` once."""
    count, size, *sizes = kernel.shape
    votes = tf.matmul(tf.transpose(inputs, (1, 0, 2)), tf.reshape(kernel, (count, size, -1)))
    votes = tf.reshape(tf.transpose(tf.reshape(votes, (count, -1))), (-1, *sizes, count))

    def weighted(outputs: Tensor) -> Tensor:
        couplings = _couplings(tf.matmul(tf.transpose(outputs, (1, 0, 2))[:, :, None], votes), axis=1)
        return tf.transpose(tf.matmul(votes, couplings, transpose_b=True)[..., 0], (1, 0, 2))

    return Sums(tf.transpose(tf.reduce_sum(votes, axis=3), (1, 0, 2)), weighted)


def sums_in_blocks(inputs: Tensor, kernel: Tensor, blocks: Tensor) -> Sums:
    """For many windows: the votes are made anew in each iteration, a block of inputs at a time, and stay in the cache.

    Args:
        kernel: as for `sums_of_votes`.
        blocks: the same as `[blocks, inputs of a block, dimensions, input dimensions, capsules]`, padded with zeros.
    """
    count, width, dimensions, size, capsules = blocks.shape
    flat = tf.reshape(kernel, (-1, capsules * dimensions))
    plain = tf.reshape(tf.matmul(tf.reshape(inputs, (-1, flat.shape[0])), flat), (-1, capsules, dimensions))
    padded = tf.pad(tf.transpose(inputs, (1, 0, 2)), [(0, count * width - inputs.shape[1]), (0, 0), (0, 0)])
    parts, blocks = tf.reshape(padded, (count, width, 1, -1, size)), tf.convert_to_tensor(blocks)

    def weighted(outputs: Tensor) -> Tensor:
        outputs = tf.transpose(outputs, (2, 1, 0))

        def add(block: Tensor, sums: Tensor) -> tuple[Tensor, Tensor]:
            votes = tf.matmul(parts[block], blocks[block])
            logits = _weighted_rows(tf.reshape(votes, (width, dimensions, 1, -1)), outputs)
            couplings = tf.cast(tf.nn.softmax(tf.cast(tf.reshape(logits, (-1, capsules)), tf.float32)), votes.dtype)
            part = _weighted_rows(tf.reshape(votes, (1, width, dimensions, -1)), couplings)
            return block + 1, sums + tf.cast(tf.reshape(part, tf.shape(sums)), tf.float32)

        start = (0, tf.zeros_like(outputs, tf.float32))
        return tf.transpose(tf.while_loop(lambda block, _: block < count, add, start, parallel_iterations=4)[1])

    return Sums(tf.transpose(plain, (1, 0, 2)), weighted)


def _weighted_rows(values: Tensor, weights: Tensor) -> Tensor:
    """`values * weights`, summed over axis 1. A depthwise convolution is the one operation that does it in one pass."""
    return tf.nn.depthwise_conv2d(values, tf.reshape(weights, (values.shape[1], 1, -1, 1)), (1, 1, 1, 1), "VALID")
