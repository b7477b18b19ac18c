import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from skepcaps.encoders import ClipBatch, CompactEncoder, SkepxelEncoder, TssiEncoder
from skepcaps.encoders.arrangements import cell_weights, draw_arrangements, scatter, search_arrangements
from skepcaps.skeleton import LAYOUTS, Layout
from tests.helpers import performed

KINECT2 = LAYOUTS["kinect2"]
ARRANGEMENTS = search_arrangements(36, (5, 5), 0)
ENCODERS = {
    "tssi": TssiEncoder(KINECT2),
    "skepxel": SkepxelEncoder(KINECT2, people=2, arrangements=ARRANGEMENTS, max_windows=2),
    "compact": CompactEncoder(KINECT2, people=2),
}
COMPILED = {
    name: tf.function(e.encode_clip, [tf.TensorSpec([None, None, 25, 3])], autograph=False)
    for name, e in ENCODERS.items()
}


def encode(encoder, joints):
    return encoder.encode_clip(tf.constant(joints, tf.float32)).numpy()


@pytest.mark.parametrize("frames", [1, 10, 23, 46, 47])
def test_tssi_pixel_by_pixel(frames):
    joints = performed(frames=frames)
    images = next(iter(tf.data.Dataset.from_tensors(joints[:, None]).map(ENCODERS["tssi"].encode_clip))).numpy()
    assert images.shape == (-(-frames // 23), 23, 49, 3)
    for s, i, column in np.ndindex(images.shape[:3]):
        pose, joint = joints[min(s + i * frames // 23, frames - 1)], KINECT2.walk[column]
        bone = pose[joint] - pose[KINECT2.parents[joint]]
        expected = 0.5 if joint == KINECT2.root else (bone / np.linalg.norm(bone) + 1) / 2
        assert np.abs(images[s, i, column] - expected).max() < 1e-4


@pytest.mark.parametrize("name", ENCODERS)
@given(scale=st.sampled_from([1e-3, 1, 1000]), shift=st.floats(-3, 3))
def test_units_and_position_do_not_matter(name, scale, shift):
    joints = performed("march")[:, None]
    np.testing.assert_allclose(COMPILED[name](np.float32((joints + shift) * scale)), COMPILED[name](joints), atol=2e-3)


@pytest.mark.parametrize("name", ENCODERS)
@given(
    frames=st.integers(1, 50),
    bodies=st.integers(1, 3),
    missing=st.sampled_from([0, 0.3, 0.95, 1]),
    kind=st.integers(0, 3),
)
def test_degenerate_clips_give_finite_windows(name, frames, bodies, missing, kind):
    joints = np.stack([performed(frames=frames, subject=body) for body in range(bodies)], axis=1)
    if kind == 1:
        joints[:] = joints[0]
    elif kind == 2:
        joints[:, :, KINECT2.find("left_shoulder")] = joints[:, :, KINECT2.find("right_shoulder")]
    elif kind == 3:
        joints[:] = 1
    joints[np.random.default_rng(frames).random(joints.shape[:3]) < missing] = np.nan
    windows = COMPILED[name](joints).numpy()
    assert windows.shape[1:] == ENCODERS[name].shape
    assert np.abs(windows).max() < 1e4


def test_the_main_actor_is_the_one_who_moves_while_present():
    actor, visitor = performed("jumping jack"), performed("clap", subject=2) + 5
    visitor[::3] = np.nan
    packed = ClipBatch.pack([np.stack([visitor, actor], axis=1)], most_people=1)
    np.testing.assert_array_equal(packed.joints_of(0)[:, 0], actor)


def test_scatter_of_a_case_worked_by_hand():
    # On a 2x3 grid, joints 0 and 2 trade the ends of a row (2 each); 3 and 4 trade neighbours (1 each).
    assert scatter(np.array([[0, 1, 2, 3, 4, 5], [2, 1, 0, 4, 3, 5]]), (2, 3)) == 2 * (2 + 2 + 1 + 1)
    # The distance is Chebyshev's: a diagonal step counts 1.
    assert scatter(np.array([[0, 1, 2, 3], [3, 1, 2, 0]]), (2, 2)) == 4


def test_arrangements():
    assert 73_000 < scatter(ARRANGEMENTS, (5, 5)) <= 73_405
    assert (np.sort(ARRANGEMENTS) == np.arange(25)).all()
    assert scatter(draw_arrangements(36, (5, 5), 0, threshold=71_800), (5, 5)) > 71_800


@pytest.mark.parametrize("layout", ["utd", "coco17", "mediapipe33"])
@pytest.mark.parametrize("cells", [16, 25, 81])
def test_any_layout_fills_any_grid(layout, cells):
    weights = cell_weights(LAYOUTS[layout], cells)
    np.testing.assert_allclose(weights.sum(axis=1), np.ones(cells), rtol=1e-6)


@pytest.mark.parametrize("people", [1, 2])
def test_skepxel_image_pixel_by_pixel(people):
    layout = Layout("four", ("pelvis", "spine", "left_shoulder", "right_shoulder"), (-1, 0, 1, 1))
    arrangements = np.array([[0, 1, 2, 3], [3, 0, 1, 2], [1, 3, 0, 2], [2, 1, 3, 0]])
    joints = (
        np.random.default_rng(0).normal(size=(6, people, 4, 3))
        + np.arange(6)[:, None, None, None] * [[[9]], [[1]]][:people]
    )
    images = encode(SkepxelEncoder(layout, people=2, arrangements=arrangements, grid=(2, 2), frames=4, size=8), joints)
    assert len(images) == (3 if people == 1 else 5)

    expected = np.zeros((8, 8, 6))
    for row, column in np.ndindex(8, 8):
        frame, person = divmod(column // 2, people)
        pose, following = joints[1 + frame, person], joints[2 + frame, person]
        up = (pose[1] - pose[0]) / np.linalg.norm(pose[1] - pose[0])
        right = pose[3] - pose[2] - up * (up @ (pose[3] - pose[2]))
        right /= np.linalg.norm(right)
        joint = arrangements[row // 2].reshape(2, 2)[row % 2, column % 2]
        expected[row, column] = [
            *np.array([right, up, np.cross(right, up)]) @ (pose[joint] - pose[0]),
            *(following - pose)[joint],
        ]
    expected = 255 * (expected - expected.min(axis=(0, 1))) / np.ptp(expected, axis=(0, 1))
    np.testing.assert_allclose(images[1], (expected - expected.mean()) / expected.std(), atol=1e-3)


def test_a_short_clip_is_interpolated_to_one_image():
    joints = np.linspace(*performed("squat", 9)[[0, 4]], 36)[:, None]
    encoder = SkepxelEncoder(KINECT2, arrangements=ARRANGEMENTS, velocity=False)
    np.testing.assert_allclose(encode(encoder, joints[::7]), encode(encoder, joints), atol=1e-3)
