from sideline.cli import progress


def test_progress_gives_rate_and_time_left(monkeypatch, capsys):
    with progress.show_progress() as update:
        for now, done in ((100, 1), (101, 50), (110, 501)):
            monkeypatch.setattr(progress.time, "monotonic", lambda now=now: now)
            update(done, 5001)
    assert capsys.readouterr().err.splitlines() == ["1/5001 frames", "501/5001 frames, 50 a second, 0:01:30 left"]
