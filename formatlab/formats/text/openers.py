"""A reader for each text format."""

from formatlab.formats.base import Input
from formatlab.formats.text.blocks import Text
from formatlab.formats.text.options import CsvOptions, ExcelOptions, TextOptions, separator
from formatlab.formats.text.reader import TextReader
from formatlab.formats.text.shapes.delimited import Delimited
from formatlab.formats.text.shapes.lines import Lines
from formatlab.formats.text.shapes.objects import Objects


def open_csv(source: Input, options: CsvOptions) -> TextReader:
    text = Text(source, options)
    delimiter = None if options.delimiter is None else chr(separator(options.delimiter))
    return TextReader(text, Delimited(text, delimiter, options))


def open_json(source: Input, options: TextOptions) -> TextReader:
    text = Text(source, options)
    return TextReader(text, Objects(text))


def open_lines(source: Input, options: TextOptions) -> TextReader:
    text = Text(source, options)
    return TextReader(text, Lines(text))


def open_workbook(source: Input, options: ExcelOptions) -> TextReader:
    """A sheet is read as the CSV that it would be saved as, so titles, totals and types are treated alike."""
    from formatlab.formats.text.workbook import sheet_as_csv

    sheet, saved, notes = sheet_as_csv(source, options)
    text = Text(saved, TextOptions())
    shape = Delimited(text, ",", options)
    shape.notes += notes
    shape.details = {"sheet": sheet, "header": shape.details["header"]}
    shape.splittable = False
    text.stored = source
    return TextReader(text, shape)
