import keras
import numpy as np
import pytest
import tensorflow as tf

from benchmarks.baselines import TextbookCapsnet
from skepcaps.models import CapsuleLayer, CapsuleNetwork, PrimaryCapsules, capsule_lengths, margin_loss, squash


def assert_close(ours, theirs):
    assert np.abs(ours - theirs).max() <= 1e-4 * np.abs(theirs).max()


def with_gradients(function, sources):
    with tf.GradientTape() as tape:
        tape.watch([source for source in sources if isinstance(source, tf.Tensor)])
        values = function()
        total = tf.reduce_sum(values * tf.random.stateless_normal(values.shape, [1, 2]))
    return [values, *tape.gradient(total, sources)]


def routing_by_the_paper(u, kernel, iterations):
    """For one sample, with a loop for every sum."""
    inputs, classes = range(len(u)), range(kernel.shape[1])
    votes = [[tf.linalg.matvec(kernel[:, j, :, i], u[i], transpose_a=True) for j in classes] for i in inputs]
    logits = [tf.zeros(len(classes)) for _ in inputs]
    for _ in range(iterations):
        sums = [sum(tf.nn.softmax(logits[i])[j] * votes[i][j] for i in inputs) for j in classes]
        outputs = [tf.norm(s) ** 2 / (1 + tf.norm(s) ** 2) * s / tf.norm(s) for s in sums]
        logits = [logits[i] + [tf.tensordot(votes[i][j], outputs[j], 1) for j in classes] for i in inputs]
    return tf.stack(outputs)


@pytest.mark.parametrize("iterations", [1, 3])
@pytest.mark.parametrize("wrap", [lambda f: f, tf.function], ids=["eager", "graph"])
def test_routing_matches_a_plain_loop(iterations, wrap):
    layer, u = CapsuleLayer(3, 4, iterations), tf.random.stateless_normal((2, 5, 6), [0, 0])
    layer.build(u.shape)
    layer.kernel.assign(layer.kernel * 8)
    kernel = layer.kernel.value
    ours = wrap(lambda: with_gradients(lambda: layer(u), [u, kernel]))()
    plain = with_gradients(
        lambda: tf.stack([routing_by_the_paper(sample, kernel, iterations) for sample in u]), [u, kernel]
    )
    for pair in zip(ours, plain, strict=True):
        assert_close(*pair)


@pytest.mark.parametrize("iterations", [1, 3])
@pytest.mark.parametrize("shape", [(5, 2, 1), (70, 3, 4), (100, 120, 21)])
def test_folded_routing_is_the_trained_one_for_any_batch(shape, iterations):
    layer = CapsuleLayer(*shape[1:], iterations)
    layer.build((None, shape[0], 11))
    layer.kernel.assign(layer.kernel * 20)
    folded = tf.function(layer.folded(), [tf.TensorSpec((None, shape[0], 11))])
    for batch in (1, 9, 10, 33):
        inputs = squash(tf.random.stateless_normal((batch, shape[0], 11), [0, batch]))
        assert_close(folded(inputs), layer(inputs))


@pytest.mark.parametrize(
    ("kernel", "stride", "width"), [(13, 2, 47), (13, 2, 38), (9, 1, 20), (8, 3, 30), (7, 2, 7), (2, 3, 9)]
)
def test_spectral_convolution_is_the_stock_one(kernel, stride, width):
    images = tf.random.stateless_normal((3, 16 + width % 2 * 25, width, 5), [0, 0])
    results = []
    for spectral in (True, False):
        keras.utils.set_random_seed(0)
        layer = PrimaryCapsules(2, 3, kernel, stride, spectral)
        layer.build(images.shape)
        results.append(with_gradients(lambda layer=layer: layer(images), [images, layer.kernel]))
    for pair in zip(*results, strict=True):
        assert_close(*pair)


@pytest.mark.parametrize(("shape", "classes", "kernel", "batch"), [((23, 49, 3), 60, 13, 9), ((16, 39, 3), 2, 9, 1)])
def test_network_matches_the_textbook_one(shape, classes, kernel, batch):
    sizes = {"features": 12, "groups": 3, "kernel_size": kernel, "decoder_units": (16, 8)}
    ours, textbook = CapsuleNetwork(shape, classes, **sizes), TextbookCapsnet(shape, classes, **sizes)
    pairs = list(
        zip(
            [*ours.body.weights, *ours.routing.weights, *ours.decoder.weights],
            textbook.encoder.weights + textbook.decoder.weights,
            strict=True,
        )
    )

    def as_textbook(values, weight):
        return tf.transpose(values, (3, 1, 0, 2)) if weight is ours.routing.kernel else values

    for mine, theirs in pairs:
        theirs.assign(as_textbook(mine.value, mine))
    images, labels = tf.random.stateless_uniform((batch, *shape), [0, 0]), tf.range(batch) % classes
    loss, *gradients = with_gradients(lambda: ours.training_loss(images, labels, None)[0], [mine for mine, _ in pairs])
    expected_loss, *expected = with_gradients(lambda: textbook.loss_on(images, labels), [theirs for _, theirs in pairs])
    assert_close(loss, expected_loss)
    assert_close(ours(images), textbook(images))
    assert_close(capsule_lengths(ours.routing(ours.folded_body()(images))), textbook(images))
    for (weight, _), gradient, wanted in zip(pairs, gradients, expected, strict=True):
        assert_close(as_textbook(gradient, weight), wanted)


def test_zero_vectors_have_finite_gradients():
    zeros = tf.zeros((1, 2, 3))
    assert np.isfinite(with_gradients(lambda: capsule_lengths(squash(zeros)), [zeros])[1]).all()


def test_margin_loss():
    loss = margin_loss(np.array([0]), tf.constant([[0.5, 0.4, 0.1]]))
    assert float(loss[0]) == pytest.approx(0.2**2 + 2 * 0.1**2)


def test_paper_size():
    network = CapsuleNetwork((23, 49, 3), 60)
    assert network.body.output_shape == (None, 1620, 11)
    assert network.routing.count_params() == 22_453_200
    assert round(network.count_params() / 1e6, 1) == 73.9


def test_layers_work_in_a_users_own_model(tmp_path):
    model = keras.Sequential(
        [keras.Input((9, 12, 3)), PrimaryCapsules(2, 4, 7), CapsuleLayer(3, 5), keras.layers.Flatten()]
    )
    model.compile("adam", "mse")
    images = np.random.default_rng(0).random((6, 9, 12, 3))
    losses = model.fit(images, np.full((6, 15), 0.1), batch_size=4, epochs=3, verbose=0).history["loss"]
    assert losses[-1] < losses[0]
    model.save(tmp_path / "own.keras")
    np.testing.assert_allclose(keras.saving.load_model(tmp_path / "own.keras")(images), model(images))
