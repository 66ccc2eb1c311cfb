import pytest

from formatlab.reports import words


@pytest.mark.parametrize(
    ("spell", "value", "text"),
    [
        (words.size, 0, "0 B"),
        (words.size, 999, "999 B"),
        (words.size, 999_600, "1.00 MB"),
        (words.size, 5_640_000, "5.64 MB"),
        (words.size, 3e21, "3,000 EB"),
        (words.duration, 0, "<0.1 ms"),
        (words.duration, 0.0996, "100 ms"),
        (words.duration, 0.9997, "1.0 s"),
        (words.duration, 600, "10 min"),
        (words.duration, 7200, "2.0 h"),
        (words.percent, 0, "0%"),
        (words.percent, 0.00001, "<0.1%"),
        (words.percent, 0.996, "99.6%"),
        (words.percent, 3.21, "321%"),
        (words.dollars, 0.00123, "$0.0012"),
        (words.dollars, 1234.5, "$1,234"),
        (words.listed, "abcdefgh", "a, b, c, d, e and 3 more"),
        (words.visible, "é\x1b[2J\n\u202e", "é\\x1b[2J\\n\\u202e"),
    ],
)
def test_spelling(spell, value, text):
    assert spell(value) == text
