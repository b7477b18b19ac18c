"""A clip as a picture, beside what the two papers' networks see of it."""

from pathlib import Path

import matplotlib
import numpy as np
import tensorflow as tf
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from skepcaps.atomic import replacing
from skepcaps.encoders import ClipBatch, Encoder, SkepxelEncoder, TssiEncoder
from skepcaps.encoders.arrangements import natural_joints, near_square_grid, search_arrangements
from skepcaps.report.drawing import STYLE, draw_bones, draw_strip, nodes_of, picture, segments, spread_frames
from skepcaps.skeleton import Clip
from skepcaps.skeleton.clip import ASSUMED_FPS

_STRIP_FRAMES = 10
_GIF_FRAMES = 150


def _middle_window(encoder: Encoder, clip: Clip) -> np.ndarray:
    one = ClipBatch.from_padded(tf.constant(clip.joints[None]), tf.constant([clip.frames]), 1)
    return encoder(one, encoder.window_counts(one) // 2)[0].numpy()


def _draw_images(panels: list[Axes], clip: Clip) -> None:
    grid = near_square_grid(len(natural_joints(clip.layout)))
    count = 180 // grid[0]
    skepxels = _middle_window(
        SkepxelEncoder(
            clip.layout,
            is_2d=clip.is_2d,
            arrangements=search_arrangements(count, grid, 0),
            grid=grid,
            frames=180 // grid[1],
        ),
        clip,
    )
    skepxels = (skepxels - skepxels.min()) / max(np.ptp(skepxels), 1e-6)
    images = {
        "TSSI": _middle_window(TssiEncoder(clip.layout, is_2d=clip.is_2d), clip),
        "Skepxels: location": skepxels[..., :3],
        "Skepxels: velocity": skepxels[..., 3:],
    }
    for axes, (title, image) in zip(panels, images.items(), strict=True):
        axes.imshow(image.clip(0, 1), interpolation="nearest")
        axes.set_title(title)
        axes.set_axis_off()


def show(clip: Clip, name: str, path: Path) -> None:
    """A GIF or a PNG, by the ending of `path`. Left limbs are blue and right ones orange."""
    title = f"{name}: {clip.frames} frames, {clip.layout.name}"
    if path.suffix.lower() == ".gif":
        return _animate(clip, title, path)
    with picture(path, 12, 6.5) as figure:
        panels = figure.subplot_mosaic("sss;abc", width_ratios=[2, 1, 1])
        frames = spread_frames(clip, _STRIP_FRAMES)
        draw_strip(panels.pop("s"), nodes_of(clip, frames), clip.layout, [str(frame) for frame in frames])
        _draw_images(list(panels.values()), clip)
        figure.suptitle(title)


def _animate(clip: Clip, title: str, path: Path) -> None:
    frames = spread_frames(clip, _GIF_FRAMES)
    bones = segments(nodes_of(clip, frames), clip.layout)
    with matplotlib.rc_context(STYLE):  # type: ignore[arg-type]
        figure = Figure(figsize=(8, 4.4), dpi=90, layout="constrained")
        canvas = FigureCanvasAgg(figure)
        panels = figure.subplot_mosaic("saa;sbc", width_ratios=[2, 1, 1])
        lines = draw_bones(panels.pop("s"), bones, clip.layout, 3.0)
        _draw_images(list(panels.values()), clip)
        figure.suptitle(title)
        lines.set_animated(True)
        canvas.draw()
    background, pictures = canvas.copy_from_bbox(figure.bbox), []
    for pose in bones:
        canvas.restore_region(background)
        lines.set_segments(pose.reshape(-1, 2, 2))
        figure.draw_artist(lines)
        pictures.append(Image.fromarray(np.array(canvas.buffer_rgba())).convert("RGB"))
    # One palette for all frames, so that the still parts are stored once.
    palette = pictures[0].quantize()
    first, *rest = (each.quantize(palette=palette, dither=Image.Dither.NONE) for each in pictures)
    milliseconds = 1000 * clip.frames / len(frames) / (clip.fps or ASSUMED_FPS)
    with replacing(path) as partial:
        first.save(
            partial, "GIF", save_all=True, append_images=rest, duration=int(np.clip(milliseconds, 20, 200)), loop=0
        )
