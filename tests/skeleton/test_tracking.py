import numpy as np
import pytest

import skepcaps
from skepcaps.skeleton import LAYOUTS, Clip
from skepcaps.skeleton.synthetic_ntu import FIRST_BODY_ID, ntu_text
from skepcaps.skeleton.tracking import follow_people
from tests.helpers import performed

ACTOR = performed("jumping jack", 60)
PARTNER = performed("clap", 60, subject=2) + np.float32([1.6, 0, 0])


@pytest.mark.parametrize("seed", range(5))
def test_people_are_followed_through_new_ids_reordering_dropouts_and_ghosts(tmp_path, seed):
    rng = np.random.default_rng(seed)
    ghost = ACTOR[0] * [1, 0.4, 1] + [-2, 0, 0]
    frames = []
    for frame in range(60):
        bodies = [
            (FIRST_BODY_ID + (frame > 30), ACTOR[frame]),
            (FIRST_BODY_ID + 7, ghost + rng.normal(0, 0.04, (25, 3))),
        ]
        if not 20 <= frame < 35:
            bodies.append((FIRST_BODY_ID + 2 + (frame > 20), PARTNER[frame]))
        frames.append([bodies[n] for n in rng.permutation(len(bodies))] if frame != 50 else [])
    (path := tmp_path / "clip.skeleton").write_text(ntu_text(frames))
    expected = np.stack([ACTOR, PARTNER], axis=1)
    expected[20:35, 1] = expected[50] = np.nan
    np.testing.assert_allclose(skepcaps.read(path).joints, expected, atol=1e-5)


def test_a_partner_who_stands_still_is_no_ghost():
    still = PARTNER[0] + np.random.default_rng(0).normal(0, 0.004, PARTNER.shape)
    clip = follow_people(Clip(np.stack([still, ACTOR], axis=1), LAYOUTS["kinect2"]))
    np.testing.assert_allclose(clip.joints, np.stack([ACTOR, still], axis=1), atol=1e-5)


def test_people_who_cross_keep_their_slots():
    walk = np.linspace(-1.5, 1.5, 60)[:, None, None] * [1, 0, 0]
    first, second = ACTOR + 1.2 * walk, performed("clap", 60) - walk
    sorted_by_x = np.where((walk < 0)[:, None, :, :1], np.stack([first, second], 1), np.stack([second, first], 1))
    clip = follow_people(Clip(sorted_by_x, LAYOUTS["kinect2"]))
    np.testing.assert_allclose(clip.joints, np.stack([first, second], 1), atol=1e-5)
