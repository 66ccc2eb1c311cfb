"""`formatlab formats`."""


def formats() -> None:
    """List the formats, and the codecs that each can be written with."""
    from formatlab.codecs import CODECS
    from formatlab.formats import FORMATS

    codecs = CODECS.names()
    width = max(map(len, FORMATS.names()))
    print(" " * width, *codecs)
    for each in FORMATS:
        if each.writer:
            marks = (("x" if each.codecs is None or name in each.codecs else "-").center(len(name)) for name in codecs)
            print(f"{each.name:{width}} {' '.join(marks)}".rstrip())
    print("\nRead only:", ", ".join(each.name for each in FORMATS if not each.writer))
    print("\nLevels (default):")
    for codec in CODECS:
        if codec.levels:
            print(f"  {codec.name:8}{codec.levels[0]} to {codec.levels[-1]} ({codec.default_level})")
