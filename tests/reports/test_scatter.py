import itertools

from hypothesis import given
from hypothesis import strategies as st

from formatlab.reports.scatter import Axis, Point, pareto_front, place_labels

positive = st.floats(0.01, 1000)
clouds = st.lists(st.builds(Point, positive, positive, st.just(""), st.just("Avro zstd"), st.just("")), min_size=1)


@given(clouds)
def test_the_front_holds_exactly_the_unbeaten_points(points):
    unbeaten = {p for p in points if not any(q != p and q.x <= p.x and q.y <= p.y for q in points)}
    assert set(pareto_front(points)) == unbeaten


@given(clouds)
def test_labels_never_overlap(points):
    across, up = Axis.around([p.x for p in points], 370), Axis.around([p.y for p in points], 270)
    labels = place_labels(points, points, [], across, up)
    assert labels or len(points) > 1
    for (_, left, middle), (_, other_left, other_middle) in itertools.combinations(labels, 2):
        assert abs(left - other_left) > 50 or abs(middle - other_middle) > 12


def test_a_label_with_no_room_drops_its_group():
    point = Point(1, 1, "SequenceFile", "SequenceFile zstd", "")
    for pixels, text in ((370, "SequenceFile zstd"), (80, "zstd")):
        axis = Axis(0.1, 10, pixels)
        assert [label[0] for label in place_labels([point], [point], [], axis, axis)] == [text]
