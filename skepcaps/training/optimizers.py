"""Optimisers and learning-rate schedules."""

import keras
import tensorflow as tf

from skepcaps.recipes.recipe import TrainingSettings


class FusedAdam(keras.optimizers.Adam):
    """Keras' Adam with each variable's update as one kernel, which passes over memory once."""

    def update_step(self, gradient: tf.Tensor, variable: tf.Variable, learning_rate: tf.Tensor) -> None:
        index = self._get_variable_index(variable)
        step = tf.cast(self.iterations + 1, tf.float32)
        tf.raw_ops.ResourceApplyAdam(
            var=variable.handle,
            m=self._momentums[index].value.handle,
            v=self._velocities[index].value.handle,
            beta1_power=self.beta_1**step,
            beta2_power=self.beta_2**step,
            lr=learning_rate,
            beta1=self.beta_1,
            beta2=self.beta_2,
            epsilon=self.epsilon,
            grad=gradient,
        )


def _schedule(settings: TrainingSettings, steps: int) -> float | keras.optimizers.schedules.LearningRateSchedule:
    rate, warm_up = settings.learning_rate, steps // 10
    if settings.schedule == "step":
        return keras.optimizers.schedules.PiecewiseConstantDecay([max(steps // 2 - 1, 0)], [rate, rate / 10])
    if settings.schedule == "cosine":
        first = rate / (warm_up + 1)
        return keras.optimizers.schedules.CosineDecay(
            first, steps - warm_up, warmup_target=rate if warm_up else None, warmup_steps=warm_up
        )
    return rate


def make_optimizer(settings: TrainingSettings, steps: int) -> keras.Optimizer:
    common = {"learning_rate": _schedule(settings, steps), "weight_decay": settings.weight_decay or None}
    if settings.optimizer == "rmsprop":
        return keras.optimizers.RMSprop(rho=0.9, momentum=0.9, epsilon=1.0, **common)
    return keras.optimizers.SGD(momentum=0.9, **common) if settings.optimizer == "sgd" else FusedAdam(**common)
