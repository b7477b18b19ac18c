"""Records training clips from a camera or a video, and labels it live, with MediaPipe's pose landmarker.

pip install mediapipe opencv-python     # and fetch pose_landmarker_lite.task from MediaPipe's pages
python examples/webcam.py record wave --subject p1
python train.py --data clips --pattern '{label}/{subject}_{take}' --fps 30 --out runs/mine
python examples/webcam.py label runs/mine
"""

import argparse
import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

import skepcaps
from skepcaps.inference.events import Event

JOINTS = 33


def estimated_poses(source: str, model: Path) -> Iterator[np.ndarray]:
    """`[people, 33, 3]` in pixels for each frame. Replace this function to use another estimator."""
    import cv2
    import mediapipe as mp

    vision = mp.tasks.vision
    options = vision.PoseLandmarkerOptions(
        base_options=mp.tasks.BaseOptions(model_asset_path=str(model)),
        running_mode=vision.RunningMode.VIDEO,
        num_poses=2,
    )
    video = cv2.VideoCapture(int(source) if source.isdecimal() else source)
    with vision.PoseLandmarker.create_from_options(options) as landmarker:
        for frame in itertools.count():
            is_open, image = video.read()
            if not is_open:
                return
            picture = mp.Image(mp.ImageFormat.SRGB, cv2.cvtColor(image, cv2.COLOR_BGR2RGB))
            people = landmarker.detect_for_video(picture, frame * 33).pose_landmarks
            # MediaPipe divides x and z by the width and y by the height, which would distort the body.
            height, width, _ = image.shape
            yield np.reshape(
                [[(p.x * width, p.y * height, p.z * width) for p in body] for body in people], (-1, JOINTS, 3)
            )


def record(poses: Iterable[np.ndarray], folder: Path, subject: str, takes: int, frames: int, pause: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    names = (path for n in itertools.count(1) if not (path := folder / f"{subject}_{n}.npy").exists())
    feed = iter(poses)
    for take in range(1, takes + 1):
        print("Rest.", flush=True)
        for _ in itertools.islice(feed, pause):
            pass
        print(f"Go: {folder.name}, take {take} of {takes}.", flush=True)
        clip = [people[0] if len(people) else np.zeros((JOINTS, 3)) for people in itertools.islice(feed, frames)]
        if len(clip) < frames:
            return
        if np.any(clip):
            np.save(next(names), np.array(clip, np.float32))


def label(poses: Iterable[np.ndarray], run: Path, fps: float) -> None:
    stream = skepcaps.load(run).stream(fps)

    def events() -> Iterator[Event]:
        for people in poses:
            yield from stream.push(people).events
        yield from stream.close()

    for event in events():
        print(f"{event.start:7.1f} s  person {event.person}: {event.label} ({event.score:.0%})", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("mode", choices=["record", "label"])
    parser.add_argument("name", help="the class to record, or the run to label with")
    parser.add_argument("--source", default="0", help="a camera's number, or a video file")
    parser.add_argument("--landmarker", type=Path, default=Path("pose_landmarker_lite.task"))
    parser.add_argument("--fps", type=int, default=30)
    parser.add_argument("--subject", default="me")
    parser.add_argument("--takes", type=int, default=10)
    parser.add_argument("--seconds", type=int, default=2, help="of each take, and of the rest before it")
    options = parser.parse_args()
    poses = estimated_poses(options.source, options.landmarker)
    if options.mode == "record":
        frames = options.seconds * options.fps
        record(poses, Path("clips") / options.name, options.subject, options.takes, frames, frames)
    else:
        label(poses, Path(options.name), options.fps)


if __name__ == "__main__":
    main()
