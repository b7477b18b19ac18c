import csv
import gc
import io
import json
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

import skepcaps
from examples import webcam
from skepcaps.inference.events import Candidate, EventFinder
from tests.helpers import in_pixels, performed, start


def recording(*actions, subject=9):
    """40 idle frames, then each action of 40 frames and 40 more idle ones, all on one spot."""
    clips = [in_pixels(performed(action, 40, subject)) for action in actions]
    clips = [clip - (clip[0] - clips[0][0]).mean(axis=0) for clip in clips]
    return np.concatenate([clips[0][[0] * 40], *(part for clip in clips for part in (clip, clip[[-1] * 40]))])


@pytest.fixture(scope="module")
def recognizer(own_run):
    return skepcaps.load(own_run)


def events_of(stream, frames):
    return [event for frame in frames for event in stream.push(frame).events] + stream.close()


@pytest.mark.parametrize("tempo", [1, 2])
def test_actions_are_found_in_time_at_any_frame_rate(recognizer, tempo):
    events = events_of(recognizer.stream(fps=30 * tempo), np.repeat(recording("wave", "squat", "kick"), tempo, axis=0))
    assert [event.label for event in events] == ["wave", "squat", "kick"]
    np.testing.assert_allclose([(e.start + e.end) / 2 for e in events], np.array([60, 140, 220]) / 30, atol=0.35)


def test_no_verdict_at_first_then_none_of_these_then_the_action(recognizer):
    stream = recognizer.stream()
    people = [stream.push(frame).people for frame in recording("wave")]
    assert people[10] == []
    assert people[41][0].label is None
    assert "wave" in {verdicts[0].label for verdicts in people[70:95]}
    assert people[-1][0].label is None


def test_two_people_enter_and_leave(recognizer):
    first, second = recording("wave", "kick"), recording("squat", subject=8) + np.array([500, 0, 0])
    frames = [[pose] + ([second[n - 30]] if 30 <= n < 150 else []) for n, pose in enumerate(first)]
    events = events_of(recognizer.stream(), [bodies[:: (-1) ** n] for n, bodies in enumerate(frames)])
    assert sorted((event.person, event.label) for event in events) == [(0, "kick"), (0, "wave"), (1, "squat")]


def test_a_bad_frame_is_numbered_and_harmless(recognizer):
    frames, stream = recording("wave"), recognizer.stream()
    events_before = [event for frame in frames[:60] for event in stream.push(frame).events]
    with pytest.raises(skepcaps.UserError, match=r"frame 60: expected \[bodies, 17, 3\]"):
        stream.push(np.ones((5, 3)))
    assert events_before + events_of(stream, frames[60:]) == events_of(recognizer.stream(), frames)


def test_an_empty_scene_gives_nothing(recognizer):
    assert events_of(recognizer.stream(), [None, [], np.zeros((1, 17, 3))] * 50) == []


def test_memory_stays_flat_as_people_come_and_go(recognizer):
    stream, visit, sizes = recognizer.stream(), [*recording("wave"), *[None] * 40], []
    tracemalloc.start()
    for _ in range(8):
        for frame in visit:
            stream.push(frame)
        gc.collect()
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[-1] - sizes[2] < 20_000


def test_an_action_that_goes_on_is_one_event_and_a_weaker_rival_is_none():
    finder = EventFinder(wait=10)
    for end in range(30, 200, 4):
        finder.add(Candidate(0, end - 30, end, 0.8))
        assert finder.settled(end) == []
    finder.add(Candidate(1, 180, 204, 0.6))
    assert finder.settled(220) == [Candidate(0, 0, 198, 0.8)]


def test_timelines_from_files_and_lines_and_their_score(tmp_path, own_run, cli, monkeypatch):
    np.save(path := tmp_path / "long.npy", frames := recording("wave", "squat"))
    from_file = list(csv.DictReader(io.StringIO(cli("predict", own_run, path, "--timeline")[0])))
    assert [row["label"] for row in from_file] == ["wave", "squat"]

    lines = [json.dumps(frame.tolist()) for frame in frames]
    lines[4] = "{broken"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("\n".join(lines).encode())))
    out, err = cli("predict", own_run, "--timeline", "--json", status=2)
    assert "line 5: not JSON" in err
    assert [json.loads(line)["start"] for line in out.splitlines()] == [float(row["start"]) for row in from_file]

    (ranges := tmp_path / "ranges.csv").write_text(
        "path,label,start,end\nlong.npy,wave,40,80\nlong.npy,SQUAT,120,160\nlong.npy,nap,0,30\n"
    )
    score = json.loads(cli("evaluate", own_run, "--timeline", ranges, "--json")[0])
    assert (score["event_f1"], score["unknown_labels"]) == (1, ["nap"])


def test_events_come_as_they_end_and_a_closed_pipe_is_quiet(own_run):
    process = start("-m", "skepcaps", "predict", own_run, "--timeline", "--json", stdin=subprocess.PIPE)
    lines = "".join(json.dumps(frame.round().tolist()) + "\n" for frame in recording("wave"))
    try:
        print(lines, file=process.stdin, flush=True)
        assert json.loads(process.stdout.readline())["label"] == "wave"
        process.stdout.close()
        print(lines, file=process.stdin, flush=True)
        process.stdin.close()
        assert (process.wait(60), process.stderr.read()) == (0, "")
    finally:
        process.kill()


def test_the_example_records_and_labels(tmp_path, own_run, capsys):
    webcam.record(in_pixels(performed(frames=50), "mediapipe33")[:, None], tmp_path, "p1", takes=3, frames=15, pause=5)
    assert [skepcaps.read(path).frames for path in sorted(tmp_path.iterdir())] == [15, 15]
    webcam.label(recording("kick"), own_run, fps=30)
    assert "person 0: kick" in capsys.readouterr().out
