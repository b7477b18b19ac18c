"""The networks' speed, beside the baselines. The clips are synthetic, 66 frames long like NTU's median."""

import itertools
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from benchmarks.baselines import TextbookCapsnet, stock_inception
from benchmarks.common import Options, Table, alternate, python
from skepcaps.encoders import ClipBatch
from skepcaps.inference.graph import Classifier
from skepcaps.inference.saved_model import export_saved_model
from skepcaps.recipes import find_recipe
from skepcaps.recipes.recipe import Recipe, Task
from skepcaps.skeleton import synthetic
from skepcaps.training.distribution import find_devices
from skepcaps.training.loop import make_step
from skepcaps.training.optimizers import make_optimizer
from skepcaps.training.pipeline import Pipeline

Job = Callable[[], object]
_PRECISIONS = ("float32", "mixed_bfloat16")


def _clips(count: int) -> np.ndarray:
    rng, actions = np.random.default_rng(0), itertools.cycle(synthetic.ACTIONS)
    return np.stack([synthetic.perform(next(actions), 66, number, rng)[:, None] for number in range(count)])


def _recipe(model: str, classes: int = 60, **settings: Any) -> Recipe[Any]:
    kind, task = (find_recipe(model), Task(classes=tuple(map(str, range(classes))), layout=synthetic.LAYOUT.to_dict()))
    return kind(kind.SETTINGS.parse({**kind.defaults_for(task), **kind.PRESETS["default"], **settings}), task)


def _pipeline(recipe: Recipe[Any]) -> Pipeline:
    return Pipeline(recipe, ClipBatch.pack(_clips(120), 1), np.arange(120) % 60, recipe.settings.batch_size)


def our_step(model: str, classes: int, precision: str) -> Job:
    """The step that `train.py` runs, with its strategy and its input pipeline."""
    recipe, strategy = _recipe(model, classes, precision=precision), find_devices().strategy
    with strategy.scope():
        network, optimizer = recipe.make_network(), make_optimizer(recipe.settings, 1000)
        optimizer.build(network.trainable_variables)
    batches = find_devices().iterate(partial(_pipeline(recipe).batches, 0))
    step = make_step(network, optimizer, strategy)
    return lambda: step(batches, tf.constant(0.0)).numpy()


def baseline_step(model: str, classes: int) -> Job:
    """On one batch that is already encoded."""
    recipe = _recipe(model, classes)
    images, labels, _ = next(iter(_pipeline(recipe).batches()))
    network = (TextbookCapsnet if model == "capsnet" else stock_inception)(recipe.encoder.shape, classes)
    optimizer = keras.optimizers.Adam(1e-4)

    @tf.function(autograph=False)
    def step(images: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
        with tf.GradientTape() as tape:
            if model == "capsnet":
                loss = network.loss_on(images, labels)
            else:
                loss = tf.reduce_mean(
                    tf.nn.sparse_softmax_cross_entropy_with_logits(labels, network(images, training=True))
                )
        optimizer.apply(tape.gradient(loss, network.trainable_variables), network.trainable_variables)
        return loss

    return lambda: step(images, labels).numpy()


def _step(model: str, classes: int, kind: str) -> Job:
    return baseline_step(model, classes) if kind == "baseline" else our_step(model, classes, kind)


def _compared(job: str, seconds: dict[str, float]) -> dict[str, Any]:
    row: dict[str, Any] = {"job": job} | {f"{kind} ms": 1000 * value for kind, value in seconds.items()}
    return row | {
        f"{kind} speed-up": seconds["baseline"] / seconds[kind] for kind in _PRECISIONS if "baseline" in seconds
    }


def training(options: Options) -> Table:
    """A training step, and the peak memory of a process that runs nothing else."""
    kinds = ("baseline", *_PRECISIONS)
    sizes = (("capsnet", 60), ("capsnet", 120), ("skepxel", 60))
    jobs = {name: (model, classes) for model, classes in sizes if options.wants(name := f"{model}-{classes}")}
    return [
        _compared(name, alternate({kind: _step(*job, kind) for kind in kinds}, rounds=5))
        | {f"{kind} GB": python("-m", __name__, *job, kind)[1] for kind in kinds}
        for name, job in jobs.items()
    ]


def _exported(recipe: Recipe[Any], path: Path) -> Any:
    export_saved_model(Classifier(recipe, recipe.make_network()), path)
    return tf.saved_model.load(str(path))


def _baseline_scoring(model: str) -> Callable[[tf.Tensor, tf.Tensor], object]:
    """The recipe's own steps before and after the network, around the stock one."""
    recipe = _recipe(model)
    if model == "capsnet":
        stock = TextbookCapsnet(recipe.encoder.shape, 60)
    else:
        whole = stock_inception(recipe.encoder.shape, 60)
        stock = keras.Model(whole.input, whole.get_layer("features").output)
    classifier = Classifier(recipe, recipe.make_network())
    classifier.window_function = stock
    return tf.function(classifier.classify_batch, classifier.batch_specs, autograph=False)


def inference(options: Options) -> Table:
    """Raw joints to label; ours through the SavedModel."""
    table: Table = []
    for model, sizes in (("capsnet", (1, 8, 64)), ("skepxel", (1, 8)), ("compact", (1, 64))):
        if not options.wants(model):
            continue
        saved = {
            kind: _exported(_recipe(model, precision=kind), options.out / f"{model}-{kind}") for kind in _PRECISIONS
        }
        scoring = {"baseline": _baseline_scoring(model)} if model != "compact" else {}
        scoring |= {kind: each.classify_batch for kind, each in saved.items()}
        for size in sizes:
            clips = tf.constant(_clips(size)), tf.fill([size], 66)
            jobs = {kind: partial(score, *clips) for kind, score in scoring.items()}
            rounds = 200 if model == "compact" else max(5, 64 // size)
            table.append(_compared(f"{model}, {size} clip{'s' * (size > 1)}", alternate(jobs, rounds)))
    return table


def input_pipelines(options: Options) -> Table:
    """Augmented training windows a second, with no network running."""

    def drain(batches: Iterator[Any]) -> None:
        for _ in itertools.islice(batches, 100):
            pass

    table = []
    for model in filter(options.wants, ("compact", "capsnet", "skepxel")):
        pipeline = _pipeline(_recipe(model))
        seconds = alternate({model: partial(drain, iter(pipeline.batches()))}, rounds=3, warm_up=1)[model]
        table.append({"model": model, "clips/s": 100 * pipeline.batch_size / seconds})
    return table


if __name__ == "__main__":
    measured = _step(sys.argv[1], int(sys.argv[2]), sys.argv[3])
    for _ in range(3):
        measured()
