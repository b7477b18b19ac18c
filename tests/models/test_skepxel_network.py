import keras
import numpy as np
import pytest
import tensorflow as tf
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from benchmarks.baselines import stock_inception
from skepcaps.models import CentreLoss, SkepxelNetwork, inception_resnet_v1
from skepcaps.models.conv_unit import ConvUnit
from skepcaps.models.network import folded
from skepcaps.models.pyramid import FourierTemporalPyramid
from skepcaps.models.replicas import BatchNorm
from skepcaps.models.svm import fit_svm
from skepcaps.training.optimizers import FusedAdam


def test_inception_has_the_stock_networks_size():
    body, stock = inception_resnet_v1((180, 180, 6)), stock_inception((180, 180, 6), 1)
    assert body.output_shape == (None, 1792)
    assert body.count_params() == stock.count_params() - sum(layer.count_params() for layer in stock.layers[-3:])
    shapes = {layer.output.shape[1:] for layer in body.layers}
    assert {(20, 20, 256), (9, 9, 896), (4, 4, 1792)} <= shapes


def test_folding_changes_nothing():
    network = SkepxelNetwork((80, 80, 3), 4, momentum=0.1, blocks=(1, 1, 1), width=0.1)
    images = tf.random.stateless_normal((4, 80, 80, 3), [0, 0])
    network(images, training=True)
    np.testing.assert_allclose(network.folded_body()(images), network.body(images), rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("padding", ["same", "valid"])
@pytest.mark.parametrize(("side", "kernel", "filters"), [(11, 3, 5), (20, 3, 8), (43, 3, 7), (89, 3, 3), (5, 1, 3000)])
def test_winograd_and_matrix_forms_are_the_convolution(side, kernel, filters, padding):
    model = keras.Sequential([keras.Input((side, side, 64)), ConvUnit(filters, kernel, padding=padding)])
    images = tf.random.stateless_normal((3, side, side, 64), [0, side])
    model(images, training=True)
    fast, expected = folded(model), model(images).numpy()
    assert len(fast.layers[-1].kernel.shape) < 4
    np.testing.assert_allclose(fast(images), expected, atol=1e-4 * expected.max())


def test_fused_batch_norm_and_adam_are_the_stock_ones():
    inputs, results = tf.random.stateless_normal((5, 3, 4), [0, 0]), []
    for layer, optimizer in (
        (BatchNorm(), FusedAdam(0.1)),
        (keras.layers.BatchNormalization(), keras.optimizers.Adam(0.1)),
    ):
        for _ in range(3):
            with tf.GradientTape() as tape:
                loss = tf.reduce_sum(tf.sin(layer(inputs, training=True)))
            optimizer.apply(tape.gradient(loss, layer.trainable_variables), layer.trainable_variables)
        results.append(layer.get_weights())
    np.testing.assert_allclose(*results, atol=1e-5)


def test_centres_move_a_tenth_of_the_mean_gap():
    layer = CentreLoss(3)
    loss = layer(tf.constant([[2.0, 0], [4, 0], [0, 6]]), tf.constant([0, 0, 2]), training=True)
    assert float(loss) == pytest.approx((4 + 16 + 36) / 6)
    np.testing.assert_allclose(layer.centres.numpy(), [[0.3, 0], [0, 0], [0, 0.6]], rtol=1e-6)


@pytest.mark.parametrize("windows", [1, 2, 3, 8, 16])
def test_pyramid_against_numpy(windows):
    features = np.random.default_rng(0).random((windows, 5))
    spans = [(windows * n // parts, windows * (n + 1) // parts) for parts in (1, 2, 4) for n in range(parts)]
    expected = np.ravel(
        [np.abs(np.fft.fft(features[a : max(b, a + 1)], 16, axis=0))[:4] * [[1], [2], [2], [2]] for a, b in spans]
    )
    np.testing.assert_allclose(
        FourierTemporalPyramid().transform([features])[0], expected / np.linalg.norm(expected), atol=1e-6
    )


def test_pyramid_sees_the_end_of_a_long_clip_and_fits_a_pipeline():
    clips = [np.ones((100, 2)), np.ones((100, 2))]
    clips[1][95:, 0] = 9
    assert make_pipeline(FourierTemporalPyramid(), LinearSVC()).fit(clips, [0, 1]).predict(clips).tolist() == [0, 1]


def test_the_svm_from_disk_is_linear_svc():
    rng, labels = np.random.default_rng(0), np.arange(150) % 5
    features = np.abs(1 + rng.normal(size=(5, 300))[labels] * 0.3 + rng.normal(size=(150, 300))).astype(np.float32)
    features /= np.linalg.norm(features, axis=1, keepdims=True)
    from_disk = fit_svm(np.array_split(features, 4), labels, 5, in_memory_values=0)
    reference = LinearSVC(C=4, fit_intercept=False, tol=1e-8, max_iter=100_000).fit(features, labels).coef_.T
    np.testing.assert_allclose(from_disk, reference, atol=0.01 * np.abs(reference).max())
    np.testing.assert_allclose(fit_svm([features], labels, 5), reference, atol=0.01 * np.abs(reference).max())
