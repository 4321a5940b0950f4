import numpy as np
import pytest
from footage import make_run

from sideline import SidelineError
from sideline.scoring.ball import count_matches, read_tracknet
from sideline.scoring.people import attention_hit_rate


@pytest.mark.parametrize(
    "text",
    [
        "Frame,Visibility,X,Y\n0,1,10.5,20\n1,0,0,0\n",
        "\ufeffRally 3\r\n\r\nframe;visibility;x;y\r\n0;1;10,5;20\r\n1;0;;\r\n;;;\r\n",
        "0\t1\t10.5\t20\n1\t0\t0\t0",
        'note,"Y",X,Ball,Frame\nserve,20,10.5,1,0\n,0,0,0,1\n',
    ],
)
def test_labels_read_the_same_however_they_were_saved(text, tmp_path):
    (path := tmp_path / "a.csv").write_bytes(text.encode())
    np.testing.assert_equal(read_tracknet(path), [[0, 10.5, 20], [1, np.nan, np.nan]])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Frame,Visibility,X,Y\n0,1,5,5\n1,1,,7\n", "line 3"),
        ("0,1,5,5\n0,1,6,6\n", "twice"),
        ("Frame,Visibility,X,Y\n", "no labels"),
        ("0;1;1.204;5\n", "ambiguous"),
    ],
)
def test_bad_labels_are_refused_with_the_cause(text, cause, tmp_path):
    (path := tmp_path / "a.csv").write_text(text)
    with pytest.raises(SidelineError, match=cause):
        read_tracknet(path)


@pytest.mark.parametrize("unit", [(1, 1), (1280, 720)])
def test_a_misplaced_ball_is_both_a_miss_and_a_false_alarm(unit):
    run = make_run(
        "a", [[0, 0, 1, 1]] * 5, range(5), (1280, 720), balls={0: (109, 100), 1: (111, 100), 3: (5, 5), 4: (5, 5)}
    )
    truth = np.array([[0, 100, 100], [1, 100, 100], [2, 100, 100], [3, np.nan, np.nan]]) / (1, *unit)
    assert count_matches(run, truth).tolist() == [2, 6]


def test_the_attention_hit_rate_counts_centres_in_the_strongest_tenth():
    response = np.arange(200.0).reshape(10, 20)
    assert attention_hit_rate(response, np.array([[0.5, 0.95], [1, 1], [0.99, 0.85], [0, 0]])) == 0.5
